#pragma once
#include <cstdlib>
#define TUNE(name, value) ([] { static const float tuned = std::getenv(#name) ? float(std::atof(std::getenv(#name))) : float(value); return tuned; }())
