#include "metricore/metrics/clustering/dispersion.hpp"
#include "metricore/metrics/clustering/silhouette.hpp"
#include "metricore/metrics/detection/boxes.hpp"
#include "metricore/metrics/detection/evaluation.hpp"
#include "support.hpp"

namespace metricore::tests {
namespace {

constexpr Count kClusters = 3;

Values all_distances(const Values& points, Count features, Distance kind) {
  const Count size = std::ssize(points) / features;
  Values distances(size * size);
  for (Count pair = 0; pair < size * size; ++pair) {
    double sum = 0;
    for (Count at = 0; at < features; ++at) {
      const double gap = points[pair / size * features + at] - points[pair % size * features + at];
      sum += kind == Distance::manhattan ? std::abs(gap) : gap * gap;
    }
    distances[pair] = kind == Distance::euclidean ? std::sqrt(sum) : sum;
  }
  return distances;
}

Values slow_silhouettes(const Values& distances, const std::vector<std::int32_t>& labels) {
  const Count size = std::ssize(labels);
  Values silhouettes;
  for (Count point = 0; point < size; ++point) {
    double sums[kClusters] = {}, sizes[kClusters] = {}, nearest = INFINITY;
    for (Count other = 0; other < size; ++other) {
      sums[labels[other]] += distances[point * size + other], ++sizes[labels[other]];
    }
    const Count own = labels[point];
    for (Count cluster = 0; cluster < kClusters; ++cluster) {
      if (cluster != own) nearest = std::min(nearest, sums[cluster] / sizes[cluster]);
    }
    const double within = sums[own] / (sizes[own] - 1);
    silhouettes.push_back(sizes[own] == 1 ? 0 : (nearest - within) / std::max(nearest, within));
  }
  return silhouettes;
}

TEST_CASE("silhouettes, from points and from their distances") {
  Random random;
  for (const auto& [size, features] :
       {std::pair<Count, Count>{4, 1}, {15, 9}, {16, 2}, {17, 70}, {129, 33}, {1025, 2}}) {
    const Count width = features;
    const Values points = random.between(size * width, -1, 1);
    const auto labels = random.classes(size, kClusters);
    const clustering::Partition partition(column(labels), size);
    for (const Distance kind : {Distance::euclidean, Distance::squared, Distance::manhattan}) {
      CAPTURE(labels.size());
      const Values distances = all_distances(points, width, kind);
      const Values expected = slow_silhouettes(distances, labels);
      Values found(size);
      const auto from_points = [&] {
        silhouettes_of_points(matrix(points, width), partition, kind, found.data());
        return found;
      };
      const auto from_distances = [&] {
        silhouettes_of_distances(matrix(distances, partition.points()), partition, found.data());
        return found;
      };
      check_everywhere(from_points, expected);
      check_everywhere(from_distances, expected);
    }
  }
}

TEST_CASE("Calinski and Harabasz's ratio, on a line") {
  Random random;
  for_each_size(
      [&](Count rows) {
        const Values x = random.between(rows, -1, 1);
        const auto labels = random.classes(rows, kClusters);
        double sums[kClusters] = {}, sizes[kClusters] = {}, mean = 0, within = 0, between = 0;
        for (Count row = 0; row < rows; ++row) {
          sums[labels[row]] += x[row], ++sizes[labels[row]], mean += x[row] / rows;
        }
        for (Count row = 0; row < rows; ++row) {
          const double center = sums[labels[row]] / sizes[labels[row]];
          within += std::pow(x[row] - center, 2), between += std::pow(center - mean, 2);
        }
        check_everywhere(
            [&] {
              return Values{clustering::calinski_harabasz(column(x), {column(labels), rows})};
            },
            {between / (kClusters - 1) / within * (rows - kClusters)}, 1e-10);
      },
      kClusters + 1);
}

Box square_at(double left, double top) { return {left, top, left + 2, top + 2, 4}; }

TEST_CASE("boxes overlap by their intersection over their union") {
  Random random;
  for (const Count size : {1, 7, 8, 9, 17, 400}) {
    std::vector<Box> boxes;
    const Values corners = random.between(2 * size, 0, 4);
    for (Count at = 0; at < size; ++at) boxes.push_back(square_at(corners[at], corners[size + at]));
    Values expected;
    for (const Box& a : boxes) {
      for (const Box& b : boxes) {
        const double shared = std::max(0.0, 2 - std::abs(a.left - b.left)) *
                              std::max(0.0, 2 - std::abs(a.top - b.top));
        expected.push_back(shared / (8 - shared));
      }
    }
    const auto compute = [&] {
      Values overlaps(size * size);
      detection::overlap_matrix(boxes, boxes, overlaps.data());
      return overlaps;
    };
    check_everywhere(compute, expected);
  }
}

TEST_CASE("a second detection of a truth is a miss") {
  constexpr Count kImages = 600;
  detection::Truths truths;
  detection::Detections found;
  for (int image = 0; image < kImages; ++image) {
    for (int place = 0; place <= image % 20; ++place) {
      const auto add = [&](detection::LabelledBoxes& table, double shift) {
        table.images.push_back(image), table.classes.push_back(place % 2);
        table.boxes.push_back(square_at(5 * place + shift, 0));
      };
      add(truths, 0), add(found, 0.1), add(found, 0.2);
      truths.areas.push_back(4), truths.kinds.push_back(detection::TruthKind::plain);
      // Hits and misses take turns, so the precision at the nth hit is n / (2n - 1).
      found.scores.insert(found.scores.end(), {-2.0 * truths.size(), -2.0 * truths.size() - 1});
    }
  }
  Values expected(2);
  for (const int code : {0, 1}) {
    const double sought = std::ranges::count(truths.classes, code);
    for (double hits = 1; hits <= sought; ++hits) expected[code] += hits / (2 * hits - 1) / sought;
  }
  const detection::Protocol protocol = {
      {0.5}, {{0, 100}}, {100}, detection::Matching::coco, detection::Interpolation::every_point,
      false};
  check_everywhere([&] { return evaluate(truths, found, kImages, 2, protocol).average_precision; },
                   expected);
}

}  // namespace
}  // namespace metricore::tests
