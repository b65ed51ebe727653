reverify_folder(ledger USES verifier)
target_link_libraries(ledger PUBLIC PkgConfig::SQLITE)
