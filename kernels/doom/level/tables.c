// The trigonometric and lighting tables, from their formulas. The game's were worked out in single
// precision and truncated, and a frame matches the game's only if ours are too.
#include "kernels/doom/level/data.h"
#include "kernels/doom/level/fixed.h"

#include <math.h>

enum { QUARTER = LEVEL_FINE_ANGLES / 4, HALF = LEVEL_FINE_ANGLES / 2 };

// The middle of a step of the tables, in radians.
static double step_angle(int step) {
    return (float)((step + 0.5) * 2 * M_PI / (double)LEVEL_FINE_ANGLES);
}

static void fill_trigonometry(struct level_tables *tables) {
    for (int i = 0; i < LEVEL_FINE_ANGLES + QUARTER; i++)
        tables->sine[i] = (int32_t)((double)LEVEL_UNIT * sin(step_angle(i)));
    for (int i = 0; i < HALF; i++)
        tables->tangent[i] = (int32_t)(float)((double)LEVEL_UNIT * tan(step_angle(i - QUARTER)));
    for (int i = 0; i <= LEVEL_SLOPES; i++) {
        float turns = (float)(atan((double)i / (double)LEVEL_SLOPES) / (2 * M_PI));
        tables->arctangent[i] = (uint32_t)ldexp(turns, 32);
    }
}

// The screen spans 90 degrees. Angles grow to the left, and columns to the right.
static void fill_columns(struct level_tables *tables, int width) {
    int32_t centre = fx(width / 2);
    int32_t focal_length = fx_div(centre, tables->tangent[QUARTER + QUARTER / 2]);
    int unfilled = width;
    for (int i = 0; i < HALF; i++) {
        int32_t tangent = clamp(tables->tangent[i], fx(-2), fx(2));
        int column = (centre - fx_mul(tangent, focal_length) + LEVEL_UNIT - 1) >> 16;
        tables->angle_column[i] = (uint16_t)clamp(column, 0, width);
        for (; unfilled >= greater(column, 0); unfilled--)
            tables->column_angle[unfilled] = ((uint32_t)i << LEVEL_FINE_SHIFT) - QUARTER_TURN;
    }
    for (int x = 0; x < width; x++)
        tables->column_secant[x] = fx_div(LEVEL_UNIT, fx_cosine(tables, tables->column_angle[x]));
}

void level_fill_tables(struct level_tables *tables, int width, int height) {
    fill_trigonometry(tables);
    fill_columns(tables, width);
    for (int y = 0; y < height; y++) {
        int32_t below_horizon = fx(y - height / 2) + LEVEL_UNIT / 2;
        tables->row_slope[y] = fx_div(fx(width / 2), (int32_t)magnitude(below_horizon));
    }
    for (int i = 0; i < LEVEL_SCALE_STEPS; i++)
        tables->scale_glow[i] = (uint8_t)(i * LEVEL_MAX_WIDTH / width / 2);
    for (int i = 0; i < LEVEL_DISTANCE_STEPS; i++)
        tables->distance_glow[i] = (uint8_t)(LEVEL_MAX_WIDTH / 4 / (i + 1));
}
