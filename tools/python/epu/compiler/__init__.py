"""The compiler of `@epu.kernel`: from a Python function to C, with a #line for each statement.

It walks the function's tree once, knowing the type of every value, and a loop again until what it
knows at the loop's head has settled. `epu cc` does the rest, and decides what is uniform.

    text, liveness           the function's source, and where each name is still needed
    scalars, values          what an expression is: C code, and what is known of its value
    polynomials, conditions  what is known of integers
    bounds, guards           the proof that an index is in range, or its check
    races                    mistakes in sharing work among the PEs
    code, frame, variables   the C being written, and the names that hold values
    arithmetic, arrays       operators
    calls                    the functions that a kernel may call, which are in library,
                             printing, parallel, transfers and streams
    expressions, attributes, statements, iteration, loops
    functions, signature     whole functions, and the kernel's arguments
"""
