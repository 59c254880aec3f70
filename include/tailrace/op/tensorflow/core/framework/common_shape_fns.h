#pragma once

#include "tensorflow/core/framework/shape_inference.h"

namespace tensorflow::shape_inference {

inline Status UnknownShape(InferenceContext*) { return {}; }
inline Status NoOutputs(InferenceContext*) { return {}; }

inline Status ScalarShape(InferenceContext* c) {
  c->set_output(0, c->Scalar());
  return {};
}

inline Status UnchangedShape(InferenceContext* c) {
  c->set_output(0, c->input(0));
  return {};
}

#define TR_DEFINE_UNCHANGED(Check)                                         \
  inline Status UnchangedShape##Check(InferenceContext* c, int32_t rank) { \
    ShapeHandle shape;                                                     \
    TF_RETURN_IF_ERROR(c->Check(c->input(0), rank, &shape));               \
    c->set_output(0, shape);                                               \
    return {};                                                             \
  }
TR_DEFINE_UNCHANGED(WithRank)
TR_DEFINE_UNCHANGED(WithRankAtLeast)
TR_DEFINE_UNCHANGED(WithRankAtMost)
#undef TR_DEFINE_UNCHANGED

inline Status MergeBothInputsShapeFn(InferenceContext* c) {
  ShapeHandle shape;
  TF_RETURN_IF_ERROR(c->Merge(c->input(0), c->input(1), &shape));
  c->set_output(0, shape);
  return {};
}

inline Status BroadcastBinaryOpShapeFn(InferenceContext* c) {
  ShapeHandle a = c->input(0);
  ShapeHandle b = c->input(1);
  if (!c->RankKnown(a) || !c->RankKnown(b)) return {};
  if (c->Rank(a) < c->Rank(b)) std::swap(a, b);
  for (int i = -c->Rank(b); i < 0; ++i) {
    DimensionHandle dim = c->Dim(a, i);
    if (c->Value(dim) == 1) {
      dim = c->Dim(b, i);
    } else if (c->Value(c->Dim(b, i)) != 1) {
      TF_RETURN_IF_ERROR(c->Merge(dim, c->Dim(b, i), &dim));
    }
    TF_RETURN_IF_ERROR(c->ReplaceDim(a, i, dim, &a));
  }
  c->set_output(0, a);
  return {};
}

// The shape is the value of input 0.
inline Status RandomShape(InferenceContext* c) {
  ShapeHandle shape;
  TF_RETURN_IF_ERROR(c->MakeShapeFromShapeTensor(0, &shape));
  c->set_output(0, shape);
  return {};
}

// The shape is the attribute "shape".
inline Status ExplicitShape(InferenceContext* c) {
  PartialTensorShape shape;
  TF_RETURN_IF_ERROR(c->GetAttr("shape", &shape));
  c->set_output(0, shape);
  return {};
}

inline Status MatMulShape(InferenceContext* c) {
  ShapeHandle a;
  ShapeHandle b;
  bool transpose_a = false;
  bool transpose_b = false;
  DimensionHandle depth;
  TF_RETURN_IF_ERROR(c->WithRank(c->input(0), 2, &a));
  TF_RETURN_IF_ERROR(c->WithRank(c->input(1), 2, &b));
  TF_RETURN_IF_ERROR(c->GetAttr("transpose_a", &transpose_a));
  TF_RETURN_IF_ERROR(c->GetAttr("transpose_b", &transpose_b));
  TF_RETURN_IF_ERROR(c->Merge(c->Dim(a, !transpose_a), c->Dim(b, transpose_b), &depth));
  c->set_output(0, c->Matrix(c->Dim(a, transpose_a), c->Dim(b, !transpose_b)));
  return {};
}

}  // namespace tensorflow::shape_inference
