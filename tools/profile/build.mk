$(BUILD)/obj/tools/profile/report.o: tools/profile/report.css
$(BUILD)/obj/tools/profile/chart_timeline.o: tools/profile/timeline.js

# Needs chromium and nodejs, so `make test` leaves it out.
.PHONY: test-report
test-report: all
	$(BUILD)/bin/epu-doom render -o /dev/null --report $(BUILD)/report.html
	timeout 300 node tests/report/zoom.mjs $(BUILD)/report.html
