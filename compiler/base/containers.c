/* The functions behind stb_ds's arrays and maps, allocating from the session. */
#define STB_DS_IMPLEMENTATION
#include "base/session.h"
