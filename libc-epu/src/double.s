; The macros of double.inc as functions.
.include "double.inc"
.include "functions.inc"

        same_functions 2, 2, 2, "f64_add", "f64_sub", "f64_mul", "f64_div"
        same_functions 1, 2, 2, "f64_eq", "f64_lt", "f64_le", "f64_unordered"
        same_functions 2, 2, 0, "f64_sqrt", "f64_from_i64", "f64_from_u64"
        same_functions 2, 2, 0, "i64_from_f64", "u64_from_f64"
        same_functions 2, 1, 0, "f64_from_i32", "f64_from_u32", "f64_from_f32"
        same_functions 1, 2, 0, "i32_from_f64", "u32_from_f64", "f32_from_f64"
