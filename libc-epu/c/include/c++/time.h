// The device has no clock, but libc++'s headers name this type.
#ifndef __EPU_TIME_H
#define __EPU_TIME_H

typedef long long time_t;

#endif
