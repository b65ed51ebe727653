# Writes SYMBOL.c, which holds the file INPUT as a NUL-terminated string.
file(READ ${INPUT} hex HEX)
string(REGEX REPLACE "(..)" "'\\\\x\\1'," characters "${hex}")
file(WRITE ${SYMBOL}.c "const char ${SYMBOL}[] = {${characters}0};\n")
