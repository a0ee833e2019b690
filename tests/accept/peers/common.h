// Shared by the peer drivers: arguments, PLY input, label and JSON output, timing.
#pragma once
#include <array>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <map>
#include <string>
#include <vector>

using Cloud = std::vector<std::array<float, 3>>;
using Labels = std::vector<int32_t>;

[[noreturn]] inline void die(const std::string &why) {
    std::fprintf(stderr, "%s\n", why.c_str());
    std::exit(2);
}

inline double now() {
    return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// Positional words and key=value options. done() rejects options that nobody asked for.
struct Args {
    std::vector<std::string> words;
    std::map<std::string, std::string> options;

    Args(int argc, char **argv) {
        for (int i = 1; i < argc; i++) {
            const std::string a = argv[i];
            const size_t end = a.find_first_not_of("abcdefghijklmnopqrstuvwxyz_");
            if (end != a.npos && a[end] == '=')
                options[a.substr(0, end)] = a.substr(end + 1);
            else
                words.push_back(a);
        }
    }
    std::string text(const std::string &key, const std::string &fallback) {
        const auto entry = options.extract(key);
        return entry ? entry.mapped() : fallback;
    }
    double number(const std::string &key, double fallback, double least = 0) {
        if (!options.count(key)) return fallback;
        const std::string s = text(key, "");
        char *end;
        const double value = std::strtod(s.c_str(), &end);
        if (s.empty() || *end || !(value >= least)) die("bad value: " + key + "=" + s);
        return value;
    }
    void done() const {
        if (!options.empty()) die("unknown option: " + options.begin()->first);
    }
};

// Reads a binary little-endian PLY that holds only finite float32 x y z.
inline Cloud read_ply(const std::string &path) {
    std::ifstream in(path, std::ios::binary);
    if (!in) die("cannot open " + path);
    std::string line, layout;
    size_t n = 0;
    bool binary = false;
    while (std::getline(in, line) && line != "end_header") {
        char type[16], name[16];
        binary |= line == "format binary_little_endian 1.0";
        std::sscanf(line.c_str(), "element vertex %zu", &n);
        if (std::sscanf(line.c_str(), "property %15s %15s", type, name) == 2)
            layout += type == std::string("float") || type == std::string("float32") ? name : "?";
    }
    if (!in || !binary || layout != "xyz") die(path + ": not a binary little-endian PLY of float32 x y z");
    if (n < 4 || n > INT32_MAX) die(path + ": unsupported point count");
    Cloud cloud(n);
    if (!in.read(reinterpret_cast<char *>(cloud.data()), n * sizeof cloud[0])) die(path + ": truncated");
    for (const auto &p : cloud)
        if (!std::isfinite(p[0] + p[1] + p[2])) die(path + ": non-finite point");
    return cloud;
}

inline void write_labels(const std::string &path, const Labels &labels) {
    std::ofstream out(path, std::ios::binary);
    out.write(reinterpret_cast<const char *>(labels.data()), labels.size() * sizeof labels[0]);
    if (!out.flush()) die("cannot write " + path);
}

inline std::string json(double x) {
    char s[32];
    std::snprintf(s, sizeof s, "%.12g", x);
    return std::isfinite(x) ? s : "null";
}

template <class V> std::string json3(const V &v) {
    return "[" + json(v[0]) + "," + json(v[1]) + "," + json(v[2]) + "]";
}

// The segmenters' result line, from the clock readings at the start and after each stage.
inline void report(double start, double read, double normals, double detect, const std::vector<std::string> &shapes) {
    std::printf("{\"seconds\":%.6f,\"read_s\":%.6f,\"normals_s\":%.6f,\"detect_s\":%.6f,\"shapes\":[", now() - start,
                read - start, normals - read, detect - normals);
    for (size_t i = 0; i < shapes.size(); i++) std::printf("%s{\"id\":%zu,%s}", i ? "," : "", i, shapes[i].c_str());
    std::puts("]}");
}
