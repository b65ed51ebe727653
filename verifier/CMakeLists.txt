reverify_folder(verifier USES base EXCLUDE "^worker/")
target_link_libraries(verifier PUBLIC PkgConfig::CAPSTONE Threads::Threads)

add_subdirectory(worker)
