reverify_folder(verifier USES base EXCLUDE "^worker/")
target_link_libraries(verifier PUBLIC PkgConfig::CAPSTONE Threads::Threads)

if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/worker/CMakeLists.txt)
  add_subdirectory(worker)
endif()
