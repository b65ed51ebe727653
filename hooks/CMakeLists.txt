reverify_folder(hooks USES rollover EXCLUDE "^main\\.c$")
