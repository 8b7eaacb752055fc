# Gives the target reknit::reknit. The library is shared and its headers name no other library, so
# nothing else has to be found.
include("${CMAKE_CURRENT_LIST_DIR}/reknitTargets.cmake")
