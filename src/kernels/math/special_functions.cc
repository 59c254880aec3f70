#include "kernels/math/special_functions.h"

#include <limits>
#include <numbers>

namespace tailrace {
namespace {

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr double kInfinity = std::numeric_limits<double>::infinity();
using std::numbers::pi;

// The x >= 0 with erf(x) = area and erfc(x) = tail. Only the smaller of the two need be exact.
double SolveErf(double area, double tail) {
  if (!(tail > 0)) return tail == 0 ? kInfinity : kNan;
  // Winitzki's approximation is good to 0.2%, and each of Halley's steps triples the digits.
  constexpr double kA = 0.147;
  const double log = area < 0.5 ? std::log1p(-area * area) : std::log(tail * (1 + area));
  const double b = 2 / (pi * kA) + log / 2;
  double x = area < 1e-3 ? area / (2 * std::numbers::inv_sqrtpi)
                         : std::sqrt(std::sqrt(b * b - log / kA) - b);
  for (int steps = x < 3 ? 2 : 4; steps > 0; --steps) {
    const double error = area < 0.5 ? std::erf(x) - area : tail - std::erfc(x);
    const double slope = 2 * std::numbers::inv_sqrtpi * std::exp(-x * x);
    if (slope > 0) x -= error / (slope + x * error);
  }
  return x;
}

}  // namespace

double Digamma(double x) {
  double result = 0;
  if (x <= 0) {
    const double fraction = x - std::round(x);
    if (fraction == 0) return kNan;
    if (std::fabs(fraction) != 0.5) result = -pi / std::tan(pi * fraction);
    x = 1 - x;
  }
  // The asymptotic series needs a large argument.
  while (x < 10) result -= 1 / x++;
  const double z = 1 / (x * x);
  double series = 0;
  for (double term :
       {1.0 / 12, -691.0 / 32760, 1.0 / 132, -1.0 / 240, 1.0 / 252, -1.0 / 120, 1.0 / 12}) {
    series = (series + term) * z;
  }
  return result + std::log(x) - 0.5 / x - series;
}

double InverseErf(double x) { return std::copysign(SolveErf(std::fabs(x), 1 - std::fabs(x)), x); }

double NormalQuantile(double probability) {
  const double x = 2 * probability - 1;
  const double tail = 2 * (x < 0 ? probability : 1 - probability);
  return std::copysign(std::numbers::sqrt2 * SolveErf(std::fabs(x), tail), x);
}

Complex128 ComplexLog1p(Complex128 z) {
  const double x = z.real(), y = z.imag();
  if (!(std::fabs(x) < 0.5 && std::fabs(y) < 0.5)) return std::log(1.0 + z);
  return {std::log1p(x * (2 + x) + y * y) / 2, std::atan2(y, 1 + x)};
}

Complex128 ComplexExpm1(Complex128 z) {
  const double x = z.real(), y = z.imag();
  if (!(std::fabs(x) < 1)) return std::exp(z) - 1.0;
  const double half_sine = std::sin(y / 2);
  return {std::expm1(x) * std::cos(y) - 2 * half_sine * half_sine, std::exp(x) * std::sin(y)};
}

}  // namespace tailrace
