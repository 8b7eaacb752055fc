find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -c "import pybind11; print(pybind11.get_include())"
                OUTPUT_VARIABLE pybind11_include OUTPUT_STRIP_TRAILING_WHITESPACE
                COMMAND_ERROR_IS_FATAL ANY)

file(GLOB sources CONFIGURE_DEPENDS native/*.cpp)
Python_add_library(reknit_python MODULE WITH_SOABI ${sources})
target_include_directories(reknit_python SYSTEM PRIVATE ${pybind11_include})
target_link_libraries(reknit_python PRIVATE reknit_cli)
target_compile_definitions(reknit_python PRIVATE REKNIT_VERSION="${PROJECT_VERSION}")
# Another module in the process may hold other versions of the same inline functions.
target_link_options(reknit_python PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(reknit_python PROPERTIES
  OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/reknit
  CXX_VISIBILITY_PRESET hidden UNITY_BUILD ON)

if(SKBUILD)
  install(TARGETS reknit_python DESTINATION reknit COMPONENT python)
else()
  # With links to its Python files, the package can be imported from this folder of the build.
  set_target_properties(reknit_python PROPERTIES EXCLUDE_FROM_ALL ON)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/reknit)
  file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} reknit/*)
  list(FILTER entries EXCLUDE REGEX __pycache__)
  foreach(entry ${entries})
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${entry} ${CMAKE_CURRENT_BINARY_DIR}/${entry}
         SYMBOLIC)
  endforeach()
endif()
