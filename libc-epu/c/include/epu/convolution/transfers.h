// Moves a band of a convolution's images between DDR and OCM. An image in OCM is used where it
// lies.
#ifndef EPU_CONVOLUTION_TRANSFERS_H
#define EPU_CONVOLUTION_TRANSFERS_H

#include <epu/convolution/job.h>

EPU_INLINE int input_start(const struct epu_convolution *job, const struct conv_band *band) {
    return job->input.data.at +
           (band->image * job->image_size + band->real_line * job->line_pitch) * job->input.bytes;
}

EPU_INLINE int result_start(const struct epu_convolution *job, const struct epu_image *image,
                            const struct conv_band *band) {
    return image->data.at + (band->image * job->rows + band->row) * job->row_size * image->bytes;
}

EPU_INLINE void fetch_input(const struct epu_convolution *job, struct conv_part *part,
                            const struct conv_band *band) {
    if (!lies_in_ddr(job->input.data) || !band->real_lines)
        return;
    int bytes = job->line * job->input.bytes;
    bool is_dense = job->line == job->line_pitch;
    int rows = is_dense ? job->planes : band->real_lines;
    int pitch = (is_dense ? job->height : 1) * job->line_pitch * job->input.bytes;
    bytes *= is_dense ? band->real_lines : 1;
    dma_in_2d_at((void *)job->input.buffer, job->input.data.buffer, input_start(job, band), bytes,
                 rows, bytes, pitch);
    part->input_number = feed_count();
}

// A band of results, as rows of a transfer: all of it, or the part's filters of each pixel.
struct conv_strip {
    int skip, bytes, rows, pitch;
};

EPU_INLINE struct conv_strip strip_of(const struct epu_convolution *job,
                                      const struct conv_part *part, const struct conv_band *band,
                                      int bytes, bool is_whole) {
    if (is_whole || job->part_blocks == job->blocks)
        return (struct conv_strip){0, band->rows * job->row_size * bytes, 1, 0};
    int first = first_filter(job, part->first_block);
    return (struct conv_strip){first * bytes, (first_filter(job, part->end_block) - first) * bytes,
                               band->rows * job->width, job->filter_count * bytes};
}

EPU_INLINE void fetch_residual(const struct epu_convolution *job, struct conv_part *part,
                               const struct conv_band *band) {
    const struct epu_image *x = &job->residual;
    if (!x->bytes || !lies_in_ddr(x->data))
        return;
    struct conv_strip strip = strip_of(job, part, band, x->bytes, !x->peak_count);
    dma_in_2d_at((void *)(x->buffer + strip.skip), x->data.buffer,
                 result_start(job, x, band) + strip.skip, strip.bytes, strip.rows, strip.pitch,
                 strip.pitch);
    part->residual_number = feed_count();
}

EPU_INLINE int residual_address(const struct epu_convolution *job, const struct conv_band *band) {
    return lies_in_ddr(job->residual.data) ? job->residual.buffer
                                           : result_start(job, &job->residual, band);
}

// Returns where the image's peaks will be. `buffer` is room for them.
EPU_INLINE int fetch_peaks(const struct epu_image *x, int image, int buffer) {
    int at = x->peaks.at + 4 * image * x->peak_count;
    if (!x->peak_count || !lies_in_ddr(x->peaks))
        return at;
    dma_in_at((void *)buffer, x->peaks.buffer, at, 4 * x->peak_count);
    feed_count();
    return buffer;
}

EPU_INLINE void store_peak(const struct epu_convolution *job, const struct conv_part *part,
                           int image, int peak) {
    const struct epu_image *y = &job->output;
    int at = y->peaks.at + 4 * (image * y->peak_count + part->number);
    int to = lies_in_ddr(y->peaks) ? job->peak_buffer : at;
    if (image && lies_in_ddr(y->peaks))
        dma_wait_out(0);
    __asm__ volatile("st.i32 ocm[%s0], %s1" : : "r"(to), "r"(peak) : "memory");
    if (lies_in_ddr(y->peaks))
        dma_out_at(y->peaks.buffer, at, (void *)to, 4);
}

EPU_INLINE void send_results(const struct epu_convolution *job, const struct conv_part *part,
                             const struct conv_band *band, int from) {
    const struct epu_image *y = &job->output;
    struct conv_strip strip = strip_of(job, part, band, y->bytes, false);
    dma_out_2d_at(y->data.buffer, result_start(job, y, band) + strip.skip,
                  (void *)(from + strip.skip), strip.bytes, strip.rows, strip.pitch, strip.pitch);
}

#endif
