# `make WITHOUT="libdw libpfm4"` leaves libraries out. Each has a file of its own in mk/.

OPTIONAL_LIBRARIES := libbpf libdw libpfm4

ifneq ($(filter-out $(OPTIONAL_LIBRARIES),$(WITHOUT)),)
$(error WITHOUT takes any of "$(OPTIONAL_LIBRARIES)", with spaces between them, not "$(WITHOUT)")
endif

# The stamp is named after the choice, so that a new choice compiles the files that it affects again.
WITHOUT_STAMP := $(BUILD)/without$(subst $() ,,$(addprefix -,$(sort $(WITHOUT)))).stamp

$(patsubst %.c,$(BUILD)/%.o,$(shell grep -l WITHOUT_LIB $(SOURCES))): $(WITHOUT_STAMP)

$(WITHOUT_STAMP):
	mkdir -p $(@D)
	rm -f $(BUILD)/without*.stamp
	touch $@
