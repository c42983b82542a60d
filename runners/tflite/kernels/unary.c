/* Mathematical functions of one float. */
#include <math.h>

#include "map.h"

MAP(abs_f32, float, fabsf(x))
MAP(neg_f32, float, -x)
MAP(square_f32, float, (x * x))
MAP(sqrt_f32, float, sqrtf(x))
MAP(rsqrt_f32, float, 1 / sqrtf(x))
MAP(exp_f32, float, expf(x))
MAP(log_f32, float, logf(x))
MAP(sin_f32, float, sinf(x))
MAP(cos_f32, float, cosf(x))
MAP(floor_f32, float, floorf(x))
MAP(ceil_f32, float, ceilf(x))
MAP(round_f32, float, rintf(x))
