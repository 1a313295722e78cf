// The report's pictures, whose colours come from report.css.
#ifndef TOOLS_PROFILE_CHARTS_H
#define TOOLS_PROFILE_CHARTS_H

#include "tools/profile/tables.h"

void chart_timeline(const struct profile *profile, struct isa_buffer *html);
void chart_roofline(const struct profile *profile, struct isa_buffer *html);
void chart_pe_map(const struct profile *profile, struct isa_buffer *html);

// `anchor` is start, middle or end.
void svg_text(struct isa_buffer *html, double x, double y, const char *anchor, const char *text);

#endif
