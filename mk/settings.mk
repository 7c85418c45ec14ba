# The settings of the last build. $(SETTINGS)/NAME holds the value of the variable NAME, and is
# written only when that value changes, so what depends on the file is made again just then.

SETTINGS := $(BUILD)/settings
COMPILE_SETTINGS := $(addprefix $(SETTINGS)/,CC BASE_FLAGS LIBRARY_FLAGS CPPFLAGS CFLAGS FLAGS_$(VARIANT) WORKLOAD_FLAGS)
LINK_SETTINGS := $(addprefix $(SETTINGS)/,AR LDFLAGS LIBS LDLIBS SOURCES)

last_value = $(strip $(file <$(SETTINGS)/$1))

# CHOSEN names the settings that the user gave, on the command line or in the environment.
CHOICES := CC AR CPPFLAGS CFLAGS WORKLOAD_FLAGS LDFLAGS LDLIBS WITHOUT VERSION
CHOSEN := $(foreach name,$(CHOICES),$(if $(filter command environment,$(origin $(name))),$(name)))

# `make install` on its own keeps the choices of the last build. So `sudo make install` installs
# what `make CFLAGS=...` built, and does not build something else as root.
ifeq ($(MAKECMDGOALS),install)
KEPT := $(filter-out $(CHOSEN),$(call last_value,CHOSEN))
$(foreach name,$(KEPT),$(eval override $(name) := $$(call last_value,$(name))))
endif
CHOSEN := $(sort $(CHOSEN) $(KEPT))

# The value is taken when the rule is made, since a recipe would see a target's own variables.
define record_setting
value_of_$1 := $$(strip $$($1))
ifneq ($$(value_of_$1),$$(call last_value,$1))
$(SETTINGS)/$1: FORCE
endif
$(SETTINGS)/$1:
	mkdir -p $$(@D)
	printf '%s\n' '$$(subst ','\'',$$(value_of_$1))' >$$@
endef

# The Makefile evaluates record_settings last, when every variable has its final value.
define record_settings
$(foreach name,$(sort CHOSEN $(CHOICES) $(notdir $(COMPILE_SETTINGS) $(LINK_SETTINGS))),
$(call record_setting,$(name)))
endef

$(SETTINGS)/CC: | $(SETTINGS)/CHOSEN $(SETTINGS)/VERSION $(SETTINGS)/WITHOUT

.PHONY: FORCE
