# The libraries, and Debian's packages of them. `make WITHOUT="libdw libpfm4"` leaves some out.

OPTIONAL_LIBRARIES := libbpf libdw libpfm4 libzydis

ifneq ($(filter-out $(OPTIONAL_LIBRARIES),$(WITHOUT)),)
$(error WITHOUT takes any of "$(OPTIONAL_LIBRARIES)", with spaces between them, not "$(WITHOUT)")
endif

PKG_CONFIG ?= pkg-config
IS_STATIC := $(filter -static%,$(LDFLAGS))

# $(call use,NAME FOR PKG-CONFIG,LINKER'S FLAG IF PKG-CONFIG DOES NOT KNOW IT)
define use
LIBRARY_FLAGS += $(patsubst -I%,-isystem%,$(shell $(PKG_CONFIG) --cflags $1 2>/dev/null))
LIBS := $(or $(shell $(PKG_CONFIG) --libs $(if $(IS_STATIC),--static) $1 2>/dev/null),$2) $$(LIBS)
endef

# libiberty demangles names, and liblzma unpacks the symbols in .gnu_debugdata.
LIBS := -liberty -pthread
$(eval $(call use,liblzma,-llzma))
$(eval $(call use,zlib,-lz))
$(eval $(call use,libzstd,-lzstd))
$(eval $(call use,libelf,-lelf))
$(eval $(call use,jansson,-ljansson))
LIBRARY_PACKAGES := libjansson-dev libelf-dev libzstd-dev zlib1g-dev liblzma-dev libiberty-dev

# $(call optional,NAME,LINKER'S FLAG,MACRO THAT IS DEFINED WITHOUT IT)
define optional
ifeq ($(filter $1,$(WITHOUT)),)
$$(eval $$(call use,$1,$2))
LIBRARY_PACKAGES += $1-dev
else
WITHOUT_FLAGS += -D$3
endif
endef

# libbpf reads the kernel's types (BTF), and loads the programs of bpf steps.
$(eval $(call optional,libbpf,-lbpf,WITHOUT_LIBBPF))

# libdw reads unwind tables, source lines and parameters.
$(eval $(call optional,libdw,-ldw,WITHOUT_LIBDW))

# libpfm4 knows the names that vendors give their events. Only a static build is linked with it;
# see lib/host/vendor.h.
$(eval $(call optional,libpfm4,$(if $(IS_STATIC),-lpfm,-ldl),WITHOUT_LIBPFM4))
WITHOUT_FLAGS += $(if $(IS_STATIC),-DWITHOUT_DLOPEN)

# Zydis decodes x86 code, to find a function's exits. Only a build for x86 needs it, and a static
# build has it only where there is a static Zydis, which Debian lacks. Before `make deps`, there may
# be no compiler to ask.
IS_FOR_X86 := $(filter x86_64-% i%86-%,$(shell $(CC) -dumpmachine 2>/dev/null || echo $(MAKE_HOST)))
CAN_LINK_ZYDIS := $(if $(IS_STATIC),$(filter /%,$(shell $(CC) -print-file-name=libZydis.a)),yes)
ifneq ($(and $(IS_FOR_X86),$(CAN_LINK_ZYDIS)),)
$(eval $(call optional,libzydis,-lZydis,WITHOUT_LIBZYDIS))
else
WITHOUT_FLAGS += -DWITHOUT_LIBZYDIS
endif

$(call objects_that_use,WITHOUT_LIBZYDIS|WITHOUT_DLOPEN): $(SETTINGS)/LDFLAGS

# A change of WITHOUT compiles only the files that test one of the macros.
$(call objects_that_use,WITHOUT_LIB\w+): $(SETTINGS)/WITHOUT

# Nothing is compiled until every library is there, in a version that will do.
$(OBJECTS): | $(BUILD)/requirements-met
$(BUILD)/requirements-met: mk/requirements.h $(COMPILE_SETTINGS) $(SETTINGS)/WITHOUT $(SETTINGS)/LDFLAGS
	$(COMPILE) -E $< >/dev/null 2>$@ || { \
		sed -n 's/.*error: .*"needs \(.*\)"$$/perf2json needs \1/p' $@ | grep . || cat $@; \
		echo '`make deps` installs the packages, or names them. WITHOUT takes a list: WITHOUT="libdw libbpf".'; \
		exit 1; \
	} >&2
