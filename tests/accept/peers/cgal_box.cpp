// CGAL::oriented_bounding_box of each file; one JSON line a file.
#include "box.h"

int main(int argc, char **argv) {
    Args args(argc, argv);
    const unsigned seed = args.number("seed", 1);
    args.done();
    if (args.words.empty()) die("usage: cgal_box in.ply [in2.ply ...] [seed=1]");
    for (const std::string &path : args.words) {
        const double start = now();
        const Box box = minimal_box(read_ply(path), seed);
        std::printf("{\"seconds\":%.6f,%s}\n", now() - start, json_fields(box).c_str());
        std::fflush(stdout);
    }
}
