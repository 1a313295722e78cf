// printf's floating conversions. Every double is a whole number times a power of ten, so its digits
// are found exactly, in 16-bit pieces that need no wide division, and then rounded to even.
#include "bits.h"
#include "format.h"

enum { PIECE = 10000, PIECE_DIGITS = 4, MOST_PIECES = 194, FRACTION_BITS = 52 };

// The value is the pieces, least first, times 10^scale.
struct decimal {
    uint16_t pieces[MOST_PIECES];
    int count, scale;
};

// Multiplies the pieces from `first` up by at most 2^16, and adds to the first of them.
__attribute__((noinline)) static void multiply_add(struct decimal *decimal, int first,
                                                   uint32_t factor, uint32_t carry) {
    for (int i = first; i < decimal->count || carry; i++) {
        if (i == decimal->count)
            decimal->pieces[decimal->count++] = 0;
        carry += decimal->pieces[i] * factor;
        decimal->pieces[i] = (uint16_t)(carry % PIECE);
        carry /= PIECE;
    }
}

static void expand(struct decimal *decimal, uint64_t significand, int exponent) {
    decimal->count = 0;
    decimal->scale = exponent < 0 ? exponent : 0;
    for (; significand && significand % 2 == 0 && exponent < 0; significand /= 2)
        decimal->scale = ++exponent;
    for (int shift = 48; shift >= 0; shift -= 16)
        multiply_add(decimal, 0, 1 << 16, (uint16_t)(significand >> shift));
    for (int left = exponent < 0 ? -exponent : exponent; left > 0 && significand;) {
        uint32_t factor = 1;
        for (; left > 0 && factor <= (1 << 16) / 5; left--)
            factor *= exponent < 0 ? 5 : 2;
        multiply_add(decimal, 0, factor, 0);
    }
}

static uint32_t unit_in_piece(unsigned digit) {
    return (digit & 1 ? 10U : 1U) * (digit & 2 ? 100U : 1U);
}

// The digit that counts 10^power.
__attribute__((noinline)) static unsigned digit_at(const struct decimal *decimal, int power) {
    unsigned digit = (unsigned)(power - decimal->scale);
    if (digit >= (unsigned)decimal->count * PIECE_DIGITS)
        return 0;
    return decimal->pieces[digit / PIECE_DIGITS] / unit_in_piece(digit) % 10;
}

// The power of the first digit that is not 0; 0 for zero.
static int leading_power(const struct decimal *decimal) {
    if (!decimal->count)
        return 0;
    unsigned top = decimal->pieces[decimal->count - 1];
    return decimal->scale + (decimal->count - 1) * PIECE_DIGITS + (top > 9) + (top > 99) +
           (top > 999);
}

// Rounds to a multiple of 10^power. The digits below that are left, and must not be read.
static void round_at(struct decimal *decimal, int power) {
    unsigned next = digit_at(decimal, power - 1), odd_or_more = digit_at(decimal, power) & 1;
    for (int lower = power - 2; next == 5 && lower >= decimal->scale && !odd_or_more; lower--)
        odd_or_more = digit_at(decimal, lower);
    unsigned digit = (unsigned)(power - decimal->scale);
    if (next > 5 || (next == 5 && odd_or_more))
        multiply_add(decimal, (int)(digit / PIECE_DIGITS), 1, unit_in_piece(digit));
}

static int exponent_digits(int exponent, int least) {
    int size = exponent < 0 ? -exponent : exponent;
    int digits = 1 + (size > 9) + (size > 99) + (size > 999);
    return digits > least ? digits : least;
}

static void put_exponent(struct output *output, char letter, int exponent, int digits) {
    unsigned size = (unsigned)(exponent < 0 ? -exponent : exponent);
    put(output, letter);
    put(output, exponent < 0 ? '-' : '+');
    while (digits--)
        put(output, (char)('0' + size / unit_in_piece((unsigned)digits) % 10));
}

static size_t put_decimal(struct output *output, const struct conversion *conversion, char sign,
                          struct decimal *decimal) {
    char style = conversion->letter | 32;
    int places = conversion->precision < 0 ? 6 : conversion->precision;
    places -= style == 'g' && places > 0;
    round_at(decimal, (style == 'f' ? 0 : leading_power(decimal)) - places);
    int leading = leading_power(decimal);
    bool scientific = style == 'e' || (style == 'g' && (leading < -4 || leading > places));
    int units = scientific ? leading : 0, first = leading > units ? leading : units;
    int last = (style == 'f' ? 0 : leading) - places;
    while (style == 'g' && !conversion->alternate && last < units && !digit_at(decimal, last))
        last++;
    bool point = last < units || conversion->alternate;
    int digits = exponent_digits(leading, 2);
    size_t end = __epu_begin_field(output, conversion, sign, false,
                                   (size_t)(first - last + 1 + point + scientific * (2 + digits)));
    for (int power = first; power >= last; power--) {
        put(output, (char)('0' + digit_at(decimal, power)));
        if (power == units && point)
            put(output, '.');
    }
    if (scientific)
        put_exponent(output, is_capital(conversion) ? 'E' : 'e', leading, digits);
    return end;
}

static size_t put_hexadecimal(struct output *output, const struct conversion *conversion, char sign,
                              uint64_t significand, int exponent) {
    int places = conversion->precision, dropped = FRACTION_BITS - 4 * places;
    if (places < 0)
        for (places = 0; significand << (64 - FRACTION_BITS) << 4 * places;)
            places++;
    else if (dropped > 0)
        significand += (1ULL << (dropped - 1)) - 1 + (significand >> dropped & 1);
    bool point = places > 0 || conversion->alternate;
    int digits = exponent_digits(exponent, 1);
    size_t end =
        __epu_begin_field(output, conversion, sign, true, (size_t)(3 + point + places + digits));
    for (int i = 0; i <= places; i++, significand <<= 4) {
        put(output, digit_character(conversion, significand >> FRACTION_BITS & 15));
        if (i == 0 && point)
            put(output, '.');
    }
    put_exponent(output, is_capital(conversion) ? 'P' : 'p', exponent, digits);
    return end;
}

__attribute__((noinline)) size_t __epu_format_double(struct output *output,
                                                     struct conversion *conversion, double value) {
    uint64_t size = double_bits(value) & ~DOUBLE_SIGN;
    char sign = sign_character(conversion, double_bits(value) >> 63);
    if (size >= DOUBLE_INFINITY) {
        conversion->zeros = false;
        size_t end = __epu_begin_field(output, conversion, sign, false, 3);
        for (const char *word = size == DOUBLE_INFINITY ? "inf" : "nan"; *word; word++)
            put(output, (char)(is_capital(conversion) ? *word - 32 : *word));
        return end;
    }
    int field = size >> FRACTION_BITS ? (int)(size >> FRACTION_BITS) : 1;
    uint64_t significand = size - ((uint64_t)(field - 1) << FRACTION_BITS);
    if ((conversion->letter | 32) == 'a')
        return put_hexadecimal(output, conversion, sign, significand, size ? field - 1023 : 0);
    struct decimal decimal;
    expand(&decimal, significand, field - 1023 - FRACTION_BITS);
    return put_decimal(output, conversion, sign, &decimal);
}
