// Goes before each kernel on a GPU. A slice of a launch has a global offset, which moves get_global_id
// alone. With these, the other functions answer as in one launch of the whole grid too.
#define MATMARK_ALONG(axis, SIZE) \
    ((size_t)((axis) == 0 ? SIZE##_X : (axis) == 1 ? SIZE##_Y : (axis) == 2 ? SIZE##_Z : 1))
#define MATMARK_FUNCTION static inline __attribute__((always_inline)) size_t

MATMARK_FUNCTION matmark_group_id(uint axis) {
    return get_group_id(axis) + get_global_offset(axis) / MATMARK_ALONG(axis, MATMARK_BLOCK);
}
MATMARK_FUNCTION matmark_global_offset(uint axis) { return 0; }
#undef get_group_id
#undef get_global_offset
#define get_group_id matmark_group_id
#define get_global_offset matmark_global_offset

#ifdef MATMARK_GRID_X
MATMARK_FUNCTION matmark_num_groups(uint axis) { return MATMARK_ALONG(axis, MATMARK_GRID); }
MATMARK_FUNCTION matmark_global_size(uint axis) {
    return matmark_num_groups(axis) * MATMARK_ALONG(axis, MATMARK_BLOCK);
}
MATMARK_FUNCTION matmark_global_linear_id(void) {
    return (get_global_id(2) * matmark_global_size(1) + get_global_id(1)) * matmark_global_size(0) +
           get_global_id(0);
}
#undef get_num_groups
#undef get_global_size
#undef get_global_linear_id
#define get_num_groups matmark_num_groups
#define get_global_size matmark_global_size
#define get_global_linear_id matmark_global_linear_id
#endif
