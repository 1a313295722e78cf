// libc++ keeps std::sort for arrays of plain numbers in its binary, which the device does not have.
// An inline definition takes its place: a heapsort, which needs no stack.
#ifndef __EPU_SORT_H
#define __EPU_SORT_H

#include_next <__algorithm/sort.h>

_LIBCPP_BEGIN_NAMESPACE_STD
template <class _Compare, class _Iterator>
inline __attribute__((__always_inline__)) void __sort(_Iterator __first, _Iterator __last,
                                                      _Compare) {
    std::partial_sort(__first, __last, __last);
}
_LIBCPP_END_NAMESPACE_STD

#endif
