"""The 6x6 normal equations of a descent step, as 3x3 blocks of tuples that stay in registers."""

from legkin_ros.kinematics.kernels.jit import inline
from legkin_ros.kinematics.kernels.vectors import add_scaled, dot, sub
from legkin_ros.model.parts import Vector

Block = tuple[Vector, Vector, Vector]  # rows
_Factors = tuple[Vector, Vector]  # of L·D·Lᵀ: L below its diagonal, and the inverse of D


@inline
def add_outer(block: Block, u: Vector, v: Vector) -> Block:
    """`block` plus the outer product of `u` and `v`."""
    return (
        add_scaled(block[0], u[0], v),
        add_scaled(block[1], u[1], v),
        add_scaled(block[2], u[2], v),
    )


@inline
def _inverse(pivot: float) -> float:
    # A direction that the chain cannot move in leaves only rounding as its pivot.
    return 1.0 / pivot if pivot > 0.0 else 0.0


@inline
def _factor(block: Block) -> _Factors:
    (xx, xy, xz), (_, yy, yz), (_, _, zz) = block
    d0 = _inverse(xx)
    l10, l20 = xy * d0, xz * d0
    d1, rest = _inverse(yy - l10 * xy), yz - l20 * xy
    l21 = rest * d1
    return (l10, l20, l21), (d0, d1, _inverse(zz - l20 * xz - l21 * rest))


@inline
def _divide(v: Vector, factors: _Factors) -> Vector:
    (l10, l20, l21), (d0, d1, d2) = factors
    middle = v[1] - l10 * v[0]
    z = (v[2] - l20 * v[0] - l21 * middle) * d2
    y = middle * d1 - l21 * z
    return v[0] * d0 - l10 * y - l20 * z, y, z


@inline
def _less(v: Vector, block: Block, w: Vector) -> Vector:
    return sub(v, (dot(block[0], w), dot(block[1], w), dot(block[2], w)))


@inline
def solve_blocks(a: Block, b: Block, c: Block, u: Vector, v: Vector) -> tuple[Vector, Vector]:
    """The x and y of a·x + bᵀ·y = u and b·x + c·y = v, by the Schur complement."""
    factors = _factor(a)
    x = _divide(u, factors)
    b0, b1, b2 = _divide(b[0], factors), _divide(b[1], factors), _divide(b[2], factors)
    complement = _less(c[0], b, b0), _less(c[1], b, b1), _less(c[2], b, b2)
    y = _divide(_less(v, b, x), _factor(complement))
    return add_scaled(add_scaled(add_scaled(x, -y[0], b0), -y[1], b1), -y[2], b2), y
