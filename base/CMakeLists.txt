reverify_folder(base)
target_link_libraries(base PUBLIC PkgConfig::CJSON ${CRYPTO_LIBRARY} m)
target_compile_definitions(base PUBLIC REVERIFY_VERSION="${PROJECT_VERSION}"
                                PRIVATE REVERIFY_FAULT_POINTS=$<BOOL:${REVERIFY_FAULT_POINTS}>)
