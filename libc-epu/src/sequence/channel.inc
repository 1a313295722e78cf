; The struct channel of <epu/sequence/channels.h>.

.struct channel
        .field  least, most, exponent, middle, step, inverse, shift, i32
.endstruct
