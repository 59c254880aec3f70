#include "graph/late_checks.h"

#include <algorithm>

namespace tailrace {
namespace {

// clang-format off
constexpr std::string_view kOps[] = {
    "All", "Any", "ApproximateEqual", "ArgMax", "ArgMin", "Assert", "Bincount", "ClipByValue",
    "ConcatOffset", "Conv2DBackpropInput", "Conv3DBackpropInputV2", "Cumprod", "Cumsum",
    "DecodePaddedRaw", "DenseBincount", "DepthwiseConv2dNativeBackpropInput", "DynamicStitch",
    "EncodePng", "ExpandDims", "FusedBatchNorm", "FusedBatchNormV2", "GatherV2", "IRFFT", "IRFFT2D",
    "ImageProjectiveTransformV3", "InTopKV2", "LowerBound", "MatrixBandPart", "MatrixSetDiagV2",
    "MatrixSetDiagV3", "Max", "MaxPoolV2", "Mean", "Min", "MirrorPad", "OneHot", "PadV2",
    "ParallelDynamicStitch", "ParseExample", "ParseExampleV2", "ParseSequenceExampleV2",
    "ParseSingleExample", "ParseSingleSequenceExample", "ParseTensor", "Prod", "RFFT", "RFFT2D",
    "ReduceJoin", "Reshape", "ResizeArea", "ResizeBicubic", "ResizeBilinear",
    "ResizeNearestNeighbor", "ScaleAndTranslate", "SegmentMax", "SegmentMean", "SegmentMin",
    "SegmentProd", "SegmentSum", "Slice", "SparseCross", "SparseReduceSum", "SparseReorder",
    "SparseReshape", "SparseSlice", "SparseTensorDenseMatMul", "SparseToDense", "Split", "SplitV",
    "StatelessRandomNormalV2", "StatelessRandomUniformFullIntV2", "StatelessRandomUniformIntV2",
    "StatelessRandomUniformV2", "StatelessTruncatedNormalV2", "StridedSlice", "StridedSliceGrad",
    "StringToHashBucketStrong", "Sum", "TensorScatterAdd", "TensorScatterMax", "TensorScatterMin",
    "TensorScatterSub", "TensorScatterUpdate", "TensorStridedSliceUpdate", "TopKV2", "UniqueV2",
    "UniqueWithCounts", "UniqueWithCountsV2", "UnravelIndex", "UpperBound",
};
// clang-format on

}  // namespace

bool HasLateChecks(std::string_view op) {
  return std::find(std::begin(kOps), std::end(kOps), op) != std::end(kOps);
}

}  // namespace tailrace
