# `make atlas` surveys each series of Debian's kernels, and rewrites the tables of docs/atlas.md and
# lib/diagnose/atlas_table.h. A series whose results are in build/atlas is not booted again.

.PHONY: atlas

$(BUILD)/atlas-survey: atlas/survey.c atlas/settings.c atlas/settings.h $(ARCHIVE)
	$(COMPILE) $(LDFLAGS) -o $@ $(filter-out %.h,$^) $(LIBS) $(LDLIBS)

test-programs bench-programs: $(BUILD)/atlas-survey

atlas: all $(BUILD)/atlas-survey
	for series in $$(tests/kernels/fetch all build/kernels); do \
		[ -d build/atlas/$$series ] || { \
			echo "Surveying Linux $$series" && \
			image=$$(tests/kernels/fetch $$series build/kernels) && \
			PATH='$(CURDIR)/$(BUILD)':$$PATH atlas/measure $$image build/atlas/$$series; \
		} || exit; \
	done
	PATH='$(CURDIR)/$(BUILD)':$$PATH atlas/page.py build/atlas docs/atlas.md lib/diagnose/atlas_table.h
