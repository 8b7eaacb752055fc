file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(simulator EXCLUDE_FROM_ALL ${sources})
target_compile_options(simulator PRIVATE -O1)
target_link_libraries(simulator PRIVATE reknit_run)
# The engine's calls of these go to system_calls.cpp.
foreach(symbol read write pwrite fdatasync remove stat nanosleep
               _ZNSt6chrono3_V212steady_clock3nowEv
               _ZNSt10filesystem10remove_allERKNS_7__cxx114pathERSt10error_code
               _ZNSt10filesystem6renameERKNS_7__cxx114pathES3_RSt10error_code)
  target_link_options(simulator PRIVATE LINKER:--wrap=${symbol})
endforeach()
