reverify_folder(cli USES orchestrator hooks EXCLUDE "^main\\.c$")

add_executable(reverify main.c)
target_link_libraries(reverify PRIVATE cli)
