# What `cmake --install` and the Debian package hold.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# The C++ API: the program's own objects, less its command line, as libreknit.so.
add_library(reknit_library SHARED)
get_directory_property(folders BUILDSYSTEM_TARGETS)
foreach(folder ${folders})
  get_target_property(kind ${folder} TYPE)
  if(kind STREQUAL STATIC_LIBRARY AND NOT folder STREQUAL reknit_cli)
    target_sources(reknit_library PRIVATE $<TARGET_OBJECTS:${folder}>)
  endif()
endforeach()
set(exports ${CMAKE_CURRENT_LIST_DIR}/exports.map)
set_target_properties(reknit_library PROPERTIES
  OUTPUT_NAME reknit EXPORT_NAME reknit LINKER_LANGUAGE CXX LINK_DEPENDS ${exports}
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_link_libraries(reknit_library PRIVATE reknit_run)
target_link_options(reknit_library PRIVATE LINKER:--version-script=${exports} LINKER:--no-undefined)
target_compile_features(reknit_library INTERFACE cxx_std_20)

set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/reknit)
write_basic_package_version_file(reknitConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(TARGETS reknit_library EXPORT reknitTargets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT reknitTargets NAMESPACE reknit:: DESTINATION ${config_folder})
install(FILES cmake/reknitConfig.cmake ${PROJECT_BINARY_DIR}/reknitConfigVersion.cmake
        DESTINATION ${config_folder})
install(DIRECTORY include/reknit TYPE INCLUDE)

install(TARGETS reknit)
install(FILES $<TARGET_FILE_DIR:reknit>/ingest TYPE BIN)

# The program writes its own manual page and completions. Bash, fish and man look for a file with
# the name of the command, so `ingest` gets a link.
set(share ${PROJECT_BINARY_DIR}/share)
add_custom_command(OUTPUT ${share}/man/man1/reknit.1.gz DEPENDS reknit
  COMMAND mkdir -p man/man1 bash-completion/completions fish/vendor_completions.d zsh/site-functions
  COMMAND reknit completion bash > bash-completion/completions/reknit
  COMMAND ln -sf reknit bash-completion/completions/ingest
  COMMAND reknit completion fish > fish/vendor_completions.d/reknit.fish
  COMMAND ln -sf reknit.fish fish/vendor_completions.d/ingest.fish
  COMMAND reknit completion zsh > zsh/site-functions/_reknit
  COMMAND reknit manual > man/man1/reknit.1
  COMMAND gzip -9nf man/man1/reknit.1
  COMMAND ln -sf reknit.1.gz man/man1/ingest.1.gz
  WORKING_DIRECTORY ${share} VERBATIM)
file(MAKE_DIRECTORY ${share})
add_custom_target(reknit_reference ALL DEPENDS ${share}/man/man1/reknit.1.gz)
install(DIRECTORY ${share}/ TYPE DATA PATTERN zsh EXCLUDE)
# Under /usr, Debian's zsh looks in a folder of its own.
install(CODE "set(zsh_file \"${share}/zsh/site-functions/_reknit\")")
install(CODE [[
  set(zsh_folder site-functions)
  if(CMAKE_INSTALL_PREFIX MATCHES "(^|/)usr$" AND EXISTS /etc/debian_version)
    set(zsh_folder vendor-completions)
  endif()
  file(INSTALL "${zsh_file}" DESTINATION "${CMAKE_INSTALL_PREFIX}/share/zsh/${zsh_folder}")
]])

install(FILES schema/manifest.schema.json DESTINATION ${CMAKE_INSTALL_DATADIR}/reknit)
install(FILES README.md LICENSE TYPE DOC)
install(FILES LICENSE TYPE DOC RENAME copyright)
install(DIRECTORY docs examples TYPE DOC USE_SOURCE_PERMISSIONS
        PATTERN .reknit EXCLUDE PATTERN *.db* EXCLUDE PATTERN __pycache__ EXCLUDE)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The Reknit developers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "loads records into a property graph and keeps it current")
set(CPACK_PACKAGE_DESCRIPTION "Reknit reads files, SQL, APIs and Kafka, and writes only the difference to
Neo4j, FalkorDB or SQLite. This package holds the program and the C++ library.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS ca-certificates)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS sqlite3)
include(CPack)
