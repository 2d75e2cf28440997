"""The geometric subproblems that every closed form is made of (docs/kinematics.md).

Each finds angles about an axis h through the origin. Where any angle would do, it returns the
seed's and sets `work.free`. Those with two roots also say whether the roots are worth trying: a
near miss is, since rounding or a nearly ideal geometry may be all that is wrong with it.
"""

import math

from legkin_ros.kinematics.kernels.angles import phasor, times
from legkin_ros.kinematics.kernels.jit import inline, kernel
from legkin_ros.kinematics.kernels.records import Work
from legkin_ros.kinematics.kernels.vectors import across, cross, dot, scale, sub
from legkin_ros.model.parts import Vector

Roots = tuple[bool, tuple[complex, complex]]

_ON_AXIS = 1e-10**2  # m²; nearer than this, no angle can cost the tolerance of 1e-9
_NEAR_AXIS = 1e-5**2  # m²; nearer than this, rounding has a say in the angle
_NEAR_MISS = 0.02  # how far below zero a squared sine may be
_ROUNDING = 1e-14


@inline
def _on_axis(work: Work, radius_squared: float) -> bool:
    work.doubtful |= radius_squared < _NEAR_AXIS
    return radius_squared < _ON_AXIS


@inline
def _seeded(work: Work, seed: float) -> complex:
    work.free = 1
    return phasor(seed)


@inline
def align(work: Work, h: Vector, v: Vector, w: Vector, seed: float) -> complex:
    """Subproblem 1: the angle that turns v towards w."""
    v, w = across(h, v), across(h, w)
    vv, ww = dot(v, v), dot(w, w)
    if _on_axis(work, min(vv, ww)):
        return _seeded(work, seed)
    k = 1.0 / math.sqrt(vv * ww)
    return complex(k * dot(v, w), k * dot(h, cross(v, w)))


@inline
def _either_side(work: Work, middle: complex, cosine: float, sine_squared: float) -> Roots:
    likely = sine_squared > -_NEAR_MISS or work.free != 0
    if sine_squared <= work.spread:
        sine_squared = work.spread
        cosine = math.copysign(math.sqrt(1.0 - sine_squared), cosine)
    side = complex(cosine, math.sqrt(sine_squared))
    return likely, (times(middle, side), times(middle, side.conjugate()))


@inline
def _gap(larger: float, smaller: float, magnitude: float) -> float:
    """A difference, or zero if it is only rounding: its square root would be 1e-8 rad of noise."""
    return larger - smaller if abs(larger - smaller) > _ROUNDING * magnitude else 0.0


@inline
def at_distance(work: Work, h: Vector, v: Vector, w: Vector, d: Vector, seed: float) -> Roots:
    """Subproblem 3: the angles that turn v to the distance |d| from w."""
    rise = dot(h, sub(v, w))
    v, w = across(h, v), across(h, w)
    vv, ww, dd = dot(v, v), dot(w, w), dot(d, d) - rise * rise
    if _on_axis(work, min(vv, ww)):
        z = _seeded(work, seed)
        return True, (z, z)
    a, b = math.sqrt(vv), math.sqrt(ww)
    k = 1.0 / (a * b)
    middle = complex(k * dot(v, w), k * dot(h, cross(v, w)))
    # The law of cosines in factors, which keeps its digits when the triangle is flat.
    inner = _gap(dd, (a - b) * (a - b), dot(d, d) + abs(a - b) * (a + b))
    outer = _gap((a + b) * (a + b), dd, dot(d, d))
    return _either_side(work, middle, 0.5 * k * (vv + ww - dd), 0.25 * k * k * inner * outer)


@inline
def at_height(work: Work, h: Vector, v: Vector, up: Vector, height: float, seed: float) -> Roots:
    """Subproblem 4: the angles that turn v to `height` along the unit vector `up`."""
    a, b, c = sinusoid(h, v, up)
    if _on_axis(work, a * a + b * b):
        z = _seeded(work, seed)
        return True, (z, z)
    k = 1.0 / math.sqrt(a * a + b * b)
    cosine = k * (height - c)
    return _either_side(work, complex(k * a, k * b), cosine, _gap(1.0, cosine * cosine, 1.0))


@inline
def at_angle(work: Work, h: Vector, v: Vector, w: Vector, like: Vector, seed: float) -> Roots:
    """The angles that turn v as far from w as `like` is; all are unit vectors."""
    # A chord, unlike a cosine, is exact for small angles, so measure from the nearer pole.
    pole = scale(math.copysign(1.0, dot(w, like)), w)
    return at_distance(work, h, v, pole, sub(like, pole), seed)


@inline
def sinusoid(h: Vector, v: Vector, w: Vector) -> Vector:
    """(a, b, c) such that w · (v turned by θ) = a·cos θ + b·sin θ + c."""
    return dot(w, across(h, v)), dot(w, cross(h, v)), dot(w, h) * dot(h, v)


@kernel
def two_angles(
    work: Work, left: tuple[Vector, Vector], right: tuple[Vector, Vector], seed: float
) -> tuple[tuple[bool, complex, complex], ...]:
    """Subproblems 5 and 6: the θ and φ at which two sinusoids of θ equal two sinusoids of φ.

    Returns four times (worth trying, θ, φ). The sinusoids of φ must be independent.
    """
    (a, b, c), (d, e, f) = right
    first, second = sub(left[0], (0.0, 0.0, c)), sub(left[1], (0.0, 0.0, f))
    k = 1.0 / (a * e - b * d)
    cosine = sub(scale(k * e, first), scale(k * b, second))
    sine = sub(scale(k * a, second), scale(k * d, first))

    # cos²φ + sin²φ = 1 is a quartic in x = tan((θ - θ0) / 2). Its roots stay small if x = ∞
    # falls where the equation is furthest from true.
    far, worst = 1.0 + 0.0j, 0.0
    for i in range(8):
        z = phasor(i * math.pi / 4)
        at = (z.real, z.imag, 1.0)
        miss = abs(dot(cosine, at) ** 2 + dot(sine, at) ** 2 - 1.0)
        if miss > worst:
            far, worst = z, miss
    if worst < 1e-10:
        root = _root(cosine, sine, _seeded(work, seed), 0.0j)
        return root, root, root, root
    u, v = _half_angle(cosine, -far), _half_angle(sine, -far)
    k = 1.0 / (u[2] * u[2] + v[2] * v[2] - 1.0)
    c3 = 2.0 * k * (u[1] * u[2] + v[1] * v[2])
    c2 = k * (u[1] * u[1] + v[1] * v[1] + 2.0 * (u[0] * u[2] + v[0] * v[2] - 1.0))
    c1 = 2.0 * k * (u[0] * u[1] + v[0] * v[1])
    c0 = k * (u[0] * u[0] + v[0] * v[0] - 1.0)

    # Durand-Kerner: unlike Ferrari's formula, it has no special cases that lose digits.
    x0, x1, x2, x3 = 1.0 + 0.3j, -0.4 + 0.9j, -1.1 - 0.2j, 0.3 - 0.8j
    settled = 0
    for _ in range(400):
        others = (x0 - x1) * (x0 - x2) * (x0 - x3)
        value = (((x0 + c3) * x0 + c2) * x0 + c1) * x0 + c0
        step = value * others.conjugate() * (1.0 / (others.real**2 + others.imag**2 + 1e-300))
        x0, x1, x2, x3 = x1, x2, x3, x0 - step
        settled = settled + 1 if abs(step.real) + abs(step.imag) < 1e-13 else 0
        if settled == 4:
            break
    return (
        _root(cosine, sine, -far, x0),
        _root(cosine, sine, -far, x1),
        _root(cosine, sine, -far, x2),
        _root(cosine, sine, -far, x3),
    )


@inline
def _half_angle(wave: Vector, zero: complex) -> Vector:
    """A sinusoid times 1 + x², as the coefficients of 1, x and x²."""
    a, b = wave[0] * zero.real + wave[1] * zero.imag, wave[1] * zero.real - wave[0] * zero.imag
    return wave[2] + a, 2.0 * b, wave[2] - a


@kernel
def _root(cosine: Vector, sine: Vector, zero: complex, x: complex) -> tuple[bool, complex, complex]:
    t = x.real + x.imag  # a nearly real pair gives a start on either side
    k = 1.0 / (1.0 + t * t)
    theta = zero * complex(k * (1.0 - t * t), 2.0 * k * t)
    at = (theta.real, theta.imag, 1.0)
    c, s = dot(cosine, at), dot(sine, at)
    length = math.sqrt(c * c + s * s)
    return k * abs(x.imag) < 0.02 and length > 0.0, theta, complex(c / length, s / length)
