; The macros of float.inc as functions.
.include "float.inc"
.include "functions.inc"

        same_functions 1, 1, 1, "f32_add", "f32_sub", "f32_mul", "f32_div"
        same_functions 1, 1, 1, "f32_eq", "f32_lt", "f32_le", "f32_unordered"
        same_functions 1, 1, 0, "f32_sqrt", "f32_from_i32", "f32_from_u32"
        same_functions 1, 1, 0, "i32_from_f32", "u32_from_f32"
        same_functions 1, 2, 0, "f32_from_i64", "f32_from_u64"
        same_functions 2, 1, 0, "i64_from_f32", "u64_from_f32"
