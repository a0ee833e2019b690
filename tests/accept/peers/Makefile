# The peers that the benchmark times: make OUT=dir. `scripts/setup bench` installs what they need.
OUT ?= build
SRC := $(dir $(lastword $(MAKEFILE_LIST)))
FLAGS := -std=c++17 -O3 -march=native -DNDEBUG -isystem /usr/include/eigen3
CGAL := -DCGAL_EIGEN3_ENABLED -DCGAL_LINKED_WITH_TBB
CGAL_LIBS := -ltbb -ltbbmalloc -lmpfr -lgmp
# Debian's PCL libraries allocate Eigen storage with 16-byte alignment; code built for AVX must agree.
PCL := -fopenmp -isystem $(wildcard /usr/include/pcl-*) -DEIGEN_MAX_ALIGN_BYTES=16
PCL_LIBS := -lpcl_common -llz4

all: $(addprefix $(OUT)/,cgal_shapes cgal_box paper_cuboid pcl_segments)

$(OUT)/cgal_shapes: $(SRC)cgal_shapes.cpp $(SRC)common.h | $(OUT)
	$(CXX) $(FLAGS) $(CGAL) $< -o $@ $(CGAL_LIBS)

$(OUT)/box.o: $(SRC)box.cpp $(SRC)box.h $(SRC)common.h | $(OUT)
	$(CXX) $(FLAGS) $(CGAL) -c $< -o $@

$(OUT)/cgal_box $(OUT)/paper_cuboid: $(OUT)/%: $(SRC)%.cpp $(OUT)/box.o
	$(CXX) $(FLAGS) $^ -o $@ $(CGAL_LIBS)

$(OUT)/pcl_segments: $(SRC)pcl_segments.cpp $(SRC)common.h | $(OUT)
	$(CXX) $(FLAGS) $(PCL) $< -o $@ $(PCL_LIBS)

$(OUT):
	mkdir -p $@

.PHONY: all
