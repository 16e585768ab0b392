# cmake -DINPUT=file[;file...] -DOUTPUT=file -P embed.cmake writes the files' bytes as a C++ list.
set(bytes "")
foreach(file IN LISTS INPUT)
  file(READ "${file}" hex HEX)
  string(REGEX REPLACE "(..)" "0x\\1," listed "${hex}")
  string(APPEND bytes "${listed}\n")
endforeach()
file(WRITE "${OUTPUT}" "${bytes}")
