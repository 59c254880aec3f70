#include "kernels/lookup/table.h"

namespace tailrace {

Shape LookupTable::ValuesShape(const Shape& keys) const {
  const int leading = keys.rank() - layout_.key_shape.rank();
  TR_REQUIRE(leading >= 0 && keys.Slice(leading) == layout_.key_shape,
             "the keys have shape {}, which must end with the table's key shape {}", keys,
             layout_.key_shape);
  return keys.Slice(0, leading).Append(layout_.value_shape);
}

void LookupTable::RequireKeys(const Tensor& keys) const {
  TR_REQUIRE(keys.dtype() == layout_.key_dtype, "the table's keys are {}, not {}",
             layout_.key_dtype, keys.dtype());
}

void LookupTable::RequireValues(const Tensor& values) const {
  TR_REQUIRE(values.dtype() == layout_.value_dtype, "the table's values are {}, not {}",
             layout_.value_dtype, values.dtype());
}

void LookupTable::RequireEntries(const Tensor& keys, const Tensor& values) const {
  RequireKeys(keys);
  RequireValues(values);
  TR_REQUIRE(values.shape() == ValuesShape(keys.shape()),
             "keys of shape {} need values of shape {}, not {}", keys.shape(),
             ValuesShape(keys.shape()), values.shape());
}

}  // namespace tailrace
