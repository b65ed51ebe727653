import js from '@eslint/js'

export default [
  js.configs.recommended,
  {
    rules: {
      'no-undef': 'off', // tsc knows each host's globals
      'no-unused-vars': ['error', { argsIgnorePattern: '^_' }],
      'no-shadow': 'error',
      'prefer-const': 'error',
      eqeqeq: 'error',
    },
  },
]
