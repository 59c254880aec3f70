// Ops that pick the best of overlapping boxes.

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "kernels/kernel_support.h"

namespace tailrace {
namespace {

constexpr float kNoScore = -std::numeric_limits<float>::infinity();

struct Box {
  // Any two opposite corners, as y, x, y, x.
  template <class T>
  explicit Box(const T* corners)
      : top(std::min<float>(corners[0], corners[2])),
        left(std::min<float>(corners[1], corners[3])),
        bottom(std::max<float>(corners[0], corners[2])),
        right(std::max<float>(corners[1], corners[3])),
        area((bottom - top) * (right - left)) {}

  float top, left, bottom, right, area;
};

float IntersectionOverUnion(const Box& a, const Box& b) {
  const float height = std::min(a.bottom, b.bottom) - std::max(a.top, b.top);
  const float width = std::min(a.right, b.right) - std::max(a.left, b.left);
  const float shared = std::max(height, 0.0f) * std::max(width, 0.0f);
  return a.area <= 0 || b.area <= 0 ? 0 : shared / (a.area + b.area - shared);
}

struct Candidate {
  float score;
  int32_t index;
  // How many of the chosen boxes have already lowered the score.
  int32_t compared = 0;
};

struct Limits {
  int64_t count;
  float iou;
  float score = kNoScore;
  // Above zero, overlaps lower scores instead of removing boxes (Bodla et al., "Soft-NMS").
  float sigma = 0;
};

// Scores and overlaps are rounded to T at each step, as TensorFlow's are.
template <class T>
std::vector<Candidate> Suppress(const T* corners, std::span<const T> scores, const Limits& limits) {
  const auto rounded = [](float value) -> float { return T(value); };
  const auto worse = [](const Candidate& a, const Candidate& b) {
    return a.score < b.score || (a.score == b.score && a.index > b.index);
  };
  std::vector<Candidate> heap, chosen;
  for (int32_t i = 0; i < scores.size(); ++i) {
    if (scores[i] > limits.score) heap.push_back({scores[i], i});
  }
  std::make_heap(heap.begin(), heap.end(), worse);

  std::vector<Box> chosen_boxes;
  const float decay = limits.sigma > 0 ? rounded(-0.5f / limits.sigma) : 0;
  while (!heap.empty() && chosen.size() < limits.count) {
    std::pop_heap(heap.begin(), heap.end(), worse);
    const Candidate best = heap.back();
    heap.pop_back();
    const Box box(corners + int64_t{4} * best.index);
    float score = best.score;
    const auto chosen_count = static_cast<int32_t>(chosen.size());
    for (int32_t i = chosen_count - 1; i >= best.compared && score > limits.score; --i) {
      const float overlap = rounded(IntersectionOverUnion(box, chosen_boxes[i]));
      if (limits.sigma > 0 && overlap != 0) {
        score = rounded(score * rounded(std::exp(rounded(rounded(decay * overlap) * overlap))));
      } else if (!(overlap <= limits.iou)) {
        score = kNoScore;
      }
    }
    if (score == best.score) {
      chosen.push_back(best);
      chosen_boxes.push_back(box);
    } else if (score > limits.score) {
      heap.push_back({score, best.index, chosen_count});
      std::push_heap(heap.begin(), heap.end(), worse);
    }
  }
  return chosen;
}

float ScalarFloat(const Tensor& tensor) {
  return tensor.dtype() == DType::kFloat16 ? float{tensor.scalar<Half>()} : tensor.scalar<float>();
}

float CheckedIouThreshold(float threshold) {
  TR_REQUIRE(threshold >= 0 && threshold <= 1, "iou_threshold must be in [0, 1], but is {}",
             threshold);
  return threshold;
}

// A scalar input that counts boxes; unknown without its value.
int64_t CountInput(ShapeContext& c, int input, int64_t least, std::string_view what) {
  const Tensor* value = c.value(input);
  if (!value) return kUnknownDim;
  const int64_t count = value->AsInteger();
  TR_REQUIRE(count >= least, "{} must be at least {}, but is {}", what, least, count);
  return count;
}

// Each version adds an input or an output to the one before.
class NonMaxSuppression final : public Kernel {
 public:
  explicit NonMaxSuppression(const Attrs& attrs)
      : pad_(attrs.Has("pad_to_max_output_size") && attrs.Bool("pad_to_max_output_size")) {}

  void InferShapes(ShapeContext& c) const override {
    const Shape boxes = WithRank(c.shape(0), 2, "boxes");
    TR_REQUIRE(boxes.IsCompatibleWith({kUnknownDim, 4}) && boxes[0] <= INT32_MAX,
               "boxes must have shape [count,4], not {}", boxes);
    MergeDims(boxes[0], WithRank(c.shape(1), 1, "scores")[0], "the rows of boxes and scores");
    constexpr std::string_view kScalars[] = {"max_output_size", "iou_threshold", "score_threshold",
                                             "soft_nms_sigma"};
    for (int i = 2; i < c.num_inputs(); ++i) RequireScalar(c.shape(i), kScalars[i - 2]);
    const int64_t length = pad_ ? CountInput(c, 2, 0, "max_output_size") : kUnknownDim;
    c.set_shape(0, {length});
    if (c.num_outputs() > 2) c.set_shape(1, {length});
    if (c.num_outputs() > 1) c.set_shape(c.num_outputs() - 1, {});
  }

  void Run(RunContext& c) const override {
    Dispatch<DType::kFloat16 | DType::kFloat32>(c.dtype(0), [&]<class T>() {
      Limits limits = ReadLimits(c);
      limits.iou = T(limits.iou);
      limits.score = T(limits.score);
      const auto chosen = Suppress(c.input(0).data<T>(), c.input(1).span<T>(), limits);
      const auto count = static_cast<int32_t>(chosen.size());
      const int64_t length = pad_ ? limits.count : count;
      int32_t* indices = c.AllocateOutput(0, {length}).data<int32_t>();
      T* scores = c.num_outputs() > 2 ? c.AllocateOutput(1, {length}).data<T>() : nullptr;
      for (int64_t i = 0; i < length; ++i) {
        indices[i] = i < count ? chosen[i].index : 0;
        if (scores) scores[i] = T(i < count ? chosen[i].score : 0.0f);
      }
      if (c.num_outputs() > 1) *c.output(c.num_outputs() - 1).data<int32_t>() = count;
    });
  }

 private:
  static Limits ReadLimits(const RunContext& c) {
    const float iou =
        c.num_inputs() > 3 ? ScalarFloat(c.input(3)) : c.attrs().Float("iou_threshold");
    Limits limits = {c.input(2).AsInteger(), CheckedIouThreshold(iou)};
    if (c.num_inputs() > 4) limits.score = ScalarFloat(c.input(4));
    if (c.num_inputs() > 5) limits.sigma = ScalarFloat(c.input(5));
    TR_REQUIRE(limits.count >= 0, "max_output_size must be at least 0, but is {}", limits.count);
    TR_REQUIRE(limits.sigma >= 0, "soft_nms_sigma must be at least 0, but is {}", limits.sigma);
    return limits;
  }

  bool pad_;
};

// Suppresses within each class of each image, then keeps each image's best. TensorFlow leaves
// equal scores in the order that the standard heap and sort give them, and so does this.
class CombinedSuppression final : public Kernel {
 public:
  explicit CombinedSuppression(const Attrs& attrs)
      : pad_per_class_(attrs.Bool("pad_per_class")), clip_boxes_(attrs.Bool("clip_boxes")) {}

  void InferShapes(ShapeContext& c) const override {
    const Shape boxes = WithRank(c.shape(0), 4, "boxes");
    const Shape scores = WithRank(c.shape(1), 3, "scores");
    const int64_t batch = MergeDims(boxes[0], scores[0], "the batches of boxes and scores");
    const int64_t classes = scores[2];
    TR_REQUIRE(boxes.IsCompatibleWith({batch, scores[1], boxes[2] == 1 ? 1 : classes, 4}),
               "boxes must have shape [batch,count,1 or classes,4], not {} for scores of shape {}",
               boxes, scores);
    constexpr std::string_view kScalars[] = {"max_output_size_per_class", "max_total_size",
                                             "iou_threshold", "score_threshold"};
    for (int i = 2; i < 6; ++i) RequireScalar(c.shape(i), kScalars[i - 2]);
    const int64_t per_class = CountInput(c, 2, 1, kScalars[0]);
    int64_t length = CountInput(c, 3, 1, kScalars[1]);
    if (pad_per_class_) length = std::min(length, MulDims(per_class, classes));
    c.set_shape(0, {batch, length, 4});
    c.set_shape(1, {batch, length});
    c.set_shape(2, {batch, length});
    c.set_shape(3, {batch});
  }

  void Run(RunContext& c) const override {
    const Tensor& scores = c.input(1);
    const int64_t batch = scores.dim(0), count = scores.dim(1), classes = scores.dim(2);
    const Limits limits = {std::min(c.input(2).AsInteger(), count),
                           CheckedIouThreshold(c.input(4).scalar<float>()),
                           c.input(5).scalar<float>()};
    for (int i = 0; i < 4; ++i) {
      ZeroElements(c.output_dtype(i), c.output(i).bytes(), c.output(i).size());
    }
    if (scores.size() == 0) return;

    std::vector<Detection> detections(batch * classes * limits.count);
    ParallelFor(batch * classes, 20.0 * count, [&](int64_t begin, int64_t end) {
      std::vector<Detection> heap;
      for (int64_t i = begin; i < end; ++i) {
        SuppressClass(c.input(0), scores, i / classes, i % classes, limits, heap,
                      &detections[i * limits.count]);
      }
    });
    const int64_t per_image = classes * limits.count;
    for (int64_t image = 0; image < batch; ++image) {
      WriteBest(std::span(detections).subspan(image * per_image, per_image), image, c);
    }
  }

 private:
  struct Detection {
    float score = kNoScore;
    float label = 0;
    const float* corners = nullptr;
  };

  static void SuppressClass(const Tensor& boxes, const Tensor& scores, int64_t image, int64_t label,
                            const Limits& limits, std::vector<Detection>& heap, Detection* out) {
    const auto worse = [](const Detection& a, const Detection& b) { return a.score < b.score; };
    const int64_t count = scores.dim(1), classes = scores.dim(2), variants = boxes.dim(2);
    const float* class_scores = scores.data<float>() + label;
    const float* class_boxes = boxes.data<float>() + (variants > 1 ? 4 * label : 0);
    heap.clear();
    for (int64_t i = image * count; i < (image + 1) * count; ++i) {
      if (!(class_scores[i * classes] > limits.score)) continue;
      heap.push_back(
          {class_scores[i * classes], static_cast<float>(label), class_boxes + 4 * i * variants});
      std::push_heap(heap.begin(), heap.end(), worse);
    }
    std::vector<Box> chosen;
    for (; !heap.empty() && chosen.size() < limits.count; heap.pop_back()) {
      std::pop_heap(heap.begin(), heap.end(), worse);
      const Box box(heap.back().corners);
      const auto covers = [&](const Box& other) {
        return IntersectionOverUnion(box, other) > limits.iou;
      };
      if (std::any_of(chosen.rbegin(), chosen.rend(), covers)) continue;
      chosen.push_back(box);
      *out++ = heap.back();
    }
  }

  void WriteBest(std::span<Detection> detections, int64_t image, RunContext& c) const {
    std::sort(detections.begin(), detections.end(),
              [](const Detection& a, const Detection& b) { return a.score > b.score; });
    const int64_t length = c.output(1).dim(1);
    int32_t& valid = c.output(3).data<int32_t>()[image];
    for (const Detection& detection : detections) {
      if (valid == length || !detection.corners) break;
      const int64_t slot = image * length + valid++;
      for (int i = 0; i < 4; ++i) {
        const float edge = detection.corners[i];
        c.output(0).data<float>()[4 * slot + i] = clip_boxes_ ? std::clamp(edge, 0.0f, 1.0f) : edge;
      }
      c.output(1).data<float>()[slot] = detection.score;
      c.output(2).data<float>()[slot] = detection.label;
    }
  }

  bool pad_per_class_;
  bool clip_boxes_;
};

constexpr std::string_view kThresholdAttrs =
    "T: {float16, float32} = float32, T_threshold: {float16, float32} = float32";

}  // namespace

OpTable NonMaxSuppressionOps() {
  static constexpr OpDef kOps[] = {
      {"NonMaxSuppression",
       "(boxes: float32, scores: float32, max_output_size: int32) -> (selected_indices: int32)",
       "iou_threshold = 0.5", Make<NonMaxSuppression>},
      {"NonMaxSuppressionV2",
       "(boxes: T, scores: T, max_output_size: int32, iou_threshold: T_threshold) -> "
       "(selected_indices: int32)",
       kThresholdAttrs, Make<NonMaxSuppression>},
      {"NonMaxSuppressionV3",
       "(boxes: T, scores: T, max_output_size: int32, iou_threshold: T_threshold, "
       "score_threshold: T_threshold) -> (selected_indices: int32)",
       kThresholdAttrs, Make<NonMaxSuppression>},
      {"NonMaxSuppressionV4",
       "(boxes: T, scores: T, max_output_size: int32, iou_threshold: T_threshold, "
       "score_threshold: T_threshold) -> (selected_indices: int32, valid_outputs: int32)",
       "T: {float16, float32} = float32, T_threshold: {float16, float32} = float32, "
       "pad_to_max_output_size = false",
       Make<NonMaxSuppression>},
      {"NonMaxSuppressionV5",
       "(boxes: T, scores: T, max_output_size: int32, iou_threshold: T, score_threshold: T, "
       "soft_nms_sigma: T) -> (selected_indices: int32, selected_scores: T, valid_outputs: int32)",
       "T: {float16, float32} = float32, pad_to_max_output_size = false", Make<NonMaxSuppression>},
      {"CombinedNonMaxSuppression",
       "(boxes: float32, scores: float32, max_output_size_per_class: int32, max_total_size: int32, "
       "iou_threshold: float32, score_threshold: float32) -> (nmsed_boxes: float32, "
       "nmsed_scores: float32, nmsed_classes: float32, valid_detections: int32)",
       "pad_per_class = false, clip_boxes = true", Make<CombinedSuppression>},
  };
  return kOps;
}

}  // namespace tailrace
