# cmake -DINPUT=file -DOUTPUT=file -P embed.cmake writes a text file's bytes as a C++ list.
file(READ "${INPUT}" hex HEX)
string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
file(WRITE "${OUTPUT}" "${bytes}\n")
