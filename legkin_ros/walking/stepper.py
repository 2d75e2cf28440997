"""Walking: the schedule, the footholds, the swings and the trunk, moved on together.

Points seen from above are complex numbers, x + iy, in odom. A gait without feedback goes through
the same steps in a frame of its own, in which the trunk does exactly as it is told.
"""

import cmath
import math

import numpy as np

from legkin_ros.model.transforms import GRAVITY, Array
from legkin_ros.motion.legs import Legs
from legkin_ros.walking import forces, swing
from legkin_ros.walking.estimator import Estimate
from legkin_ros.walking.footholds import Foothold, raibert
from legkin_ros.walking.gait import STILL, Gait, Twist
from legkin_ros.walking.ground import Ground, at_most
from legkin_ros.walking.incline import EASY, manner_on
from legkin_ros.walking.pacing import Pacing
from legkin_ros.walking.reach import within_reach
from legkin_ros.walking.rotations import UP, heading
from legkin_ros.walking.schedule import LegPhase, Schedule
from legkin_ros.walking.stream import HALT_TIME, TIMES
from legkin_ros.walking.touch import TOUCHING
from legkin_ros.walking.trunk import Trunk

# Lengths are in units of the gait's height, times of its pendulum time and speeds of its pace.
# A pair gives the value in a run over a known floor, and in a careful walk over unknown ground.
_CROUCH = 0.0, 0.12
_SPARED_LAG = 0.0, 0.8  # share of a lag behind the command that is not caught
_MAX_TRIM = 0.5, 0.15
_SINK = 0.135, 0.45  # a foot's speed at its planned landing
_PATIENCE = 0.0, 0.3  # for a foot that has found no ground by then
_HOLD = 0.0, 0.15  # the least warning of a lift-off, while another foot is in the air
_LONGER_SWING = 1.0, 1.04

_RUNNING, _CAREFUL = 0.75, 0.4  # speeds at which each holds fully
_PUSH = 0.5  # how much of the velocity error the standing feet work against
_CHANGE_OF_MIND = 4.0  # how fast a landing point may move, at lift-off
_SLOPE_TIME = 0.6
_TOUCHDOWN = 0.16  # of the robot's weight
_EARLIEST_TOUCHDOWN = 0.6  # of the swing
_CALM = 0.06  # a speed at which the robot may stop stepping
_FORCE_LEAD = 0.02  # s by which the follower's ramp of effort trails a switch of feet
_NOTICE = 0.05  # s before the first lift-off
_HALT_CROUCH = 0.42  # at most
_HALT_REACH = 0.07  # s of travel by which the last step is longer


class Stepper:
    """Steps from a stand until it has come to a stand again.

    Args:
        feet: their present goals, in metres in the body frame.
        estimate: of the robot now.
    """

    def __init__(self, legs: Legs, gait: Gait, feet: Array, estimate: Estimate) -> None:
        self._legs = legs
        self.gait = gait  # may be replaced by another of the same kind
        self._feels = gait.closed_loop and estimate.forces is not None
        self._care = float(self._feels)  # 0 in a run, 1 in a careful walk
        self._manner = EASY
        rotation = estimate.rotation if gait.closed_loop else np.eye(3)
        points = (estimate.position + feet @ rotation.T).tolist()
        self._feet = [Foothold(complex(x, y), z) for x, y, z in points]
        self._ground = Ground([f.place for f in self._feet], [z for *_, z in points], gait.height)
        self._trunk = Trunk(estimate.position, rotation, self._ground)
        self._pacing = Pacing()
        wait = max(_NOTICE, swing.LEAN_IN * gait.period if gait.lean else 0.0)
        self._schedule = Schedule(gait.phases, gait.period, (1 - gait.duty) * gait.period, wait)
        self._spread = 0.0  # from the gait's stance (0) to its wide stance (1)
        self._drift = 0j  # the velocity, without the sway of each step
        self._closing = False  # it has slowed to a stand on a level floor
        self._calm = 0.0  # s for which nothing has been asked and little has moved
        self._sink, self._longest_swing = 0.0, 1.0  # m/s; share of the planned swing
        self._rotation, self._torque = rotation, np.zeros(3)
        self.ending = False  # each foot stays down once it has landed

    @property
    def finished(self) -> bool:
        """Whether every foot has taken its last step."""
        return self._schedule.finished

    @property
    def on_level(self) -> bool:
        """Whether the ground under it is level, as far as it knows."""
        return not self.gait.closed_loop or self._ground.level

    @property
    def twist(self) -> Twist:
        """The velocity that it is working at, which trails a change of the one wanted."""
        return self._pacing.twist

    @property
    def rotation(self) -> Array:
        """The attitude in odom that the feet's goals are given for."""
        return self._trunk.rotation

    def advance(self, now: float, dt: float, wanted: Twist, estimate: Estimate | None) -> None:
        """Move on by `dt` s to the time `now`. Without an estimate the steps go on open loop."""
        gait, pacing, trunk, schedule = self.gait, self._pacing, self._trunk, self._schedule
        seen = estimate if gait.closed_loop else None
        pacing.ramp(dt, gait, wanted)
        self._keep_time(dt, wanted, seen)
        crouch = self._blend(_CROUCH) + self._manner.crouch
        trunk.advance(dt, gait, -float(gait.stance[0, 2]) - crouch * gait.height)
        forward = cmath.rect(1.0, trunk.heading)

        age = now - seen.time if seen else 0.0
        if seen:
            x, y, z = (seen.position + seen.velocity * age).tolist()
            velocity = complex(*seen.velocity[:2].tolist()) * cmath.rect(1, pacing.yaw_rate * age)
            yaw = heading(seen.rotation) + pacing.yaw_rate * age
            trunk.follow(dt, gait, complex(x, y), z, yaw)
            pacing.learn(dt, gait, wanted, velocity / forward, self._blend(_MAX_TRIM) * gait.pace)
            goal, trunk.yaw_rate = (pacing.command + pacing.trim) * forward, pacing.yaw_rate
            self._rotation, self._torque = seen.rotation, trunk.righting_torque(gait, seen.rotation)
            self._feel(dt, seen, age)
        else:
            turning = pacing.yaw_rate
            if estimate and estimate.has_imu:
                turning += pacing.steer(dt, gait, heading(estimate.rotation))
            ahead, left, trunk.yaw_rate = gait.effort_for(pacing.command + pacing.trim, turning)
            velocity = complex(ahead, left) * forward
            goal, self._rotation, self._torque = velocity, trunk.rotation, np.zeros(3)
        # On a slope, feet that pushed any harder would only slide.
        most = self._manner.traction * gait.pace / max(abs(self._ground.slope), 1e-6)
        trunk.velocity = velocity + _PUSH * at_most(goal - velocity, most)

        for leg, foot in zip(schedule.legs, self._feet, strict=True):
            if leg.swung is not None and leg.swung >= self._longest_swing:
                foot.place, foot.height, *_ = self._motion(leg, foot, 0.0)
                schedule.land(leg, last=self.ending)
        self._aim(dt, wanted, velocity, goal)
        self._wind_down(dt, wanted, velocity)

    def feet(self, ahead: float) -> tuple[Array, Array]:
        """The feet's positions and velocities in the body frame, `ahead` seconds from now."""
        pairs = zip(self._schedule.legs, self._feet, strict=True)
        motion = self._trunk.in_body([self._motion(*pair, ahead) for pair in pairs], ahead)
        if self.gait.closed_loop:
            within_reach(self._legs, self.gait.height, motion)
        feet, speeds = motion[0], motion[1]
        if self.gait.lean:
            lean = self._lean(ahead)
            feet[:, 1] += lean
            speeds[:, 1] += (self._lean(ahead + 1e-3) - lean) / 1e-3
        return feet, speeds

    def support(self) -> Array:
        """The ground's force on each foot that holds the trunk up: in the body frame, per N."""
        levers = (self.feet(_FORCE_LEAD)[0] - self.gait.center_of_mass) @ self._rotation.T
        shares = forces.share(levers, self.loads(_FORCE_LEAD), UP, self._torque, self.gait.height)
        return shares @ self._rotation

    def halt(self) -> Array | None:
        """Where to put the feet if the walk cannot go on; None if they may just stay.

        Frozen in mid-stride a trotting robot topples, so it ends its step long and wide, and
        crouches by as much as its speed calls for.
        """
        gait, trunk, last = self.gait, self._trunk, float(TIMES[-1])
        if not gait.closed_loop:
            return None
        crouch = min(1.5 * abs(trunk.velocity) / gait.pace, _HALT_CROUCH) * gait.height
        crouch = max(crouch - self._blend(_CROUCH) * gait.height, 0.0)
        left = cmath.rect(1.0, trunk.heading + math.pi / 2)
        points = []
        for leg, foot, y in zip(self._schedule.legs, self._feet, gait.stance[:, 1], strict=True):
            s = self._schedule.swing_share(leg, last)
            point, z = (foot.landing, foot.landing_height) if s > 0 else (foot.place, foot.height)
            if 0 < s < 1:
                point += trunk.velocity * (_HALT_REACH - (1 - s) * self._schedule.swing)
                point += left * math.copysign(0.75 * crouch, y - gait.center_of_mass[1])
            else:
                point -= trunk.velocity * (HALT_TIME - last) / 4
            points.append((point, z + crouch, 0j, 0.0))
        return within_reach(self._legs, gait.height, trunk.in_body(points, last))[0]

    def loads(self, ahead: float) -> Array:
        """1 for each foot that carries weight in `ahead` s, and 0 for the others."""
        schedule = self._schedule
        if self._care >= 0.5 and schedule.airborne:
            return np.array([leg.swung is None for leg in schedule.legs], float)
        shares = (schedule.swing_share(leg, ahead) for leg in schedule.legs)
        return np.array([not 0 < share < 1 for share in shares], float)

    def trust(self, ahead: float) -> Array:
        """How surely (0…1) each foot stands still in `ahead` s. It takes a moment to settle."""
        ramp = 0.1 * self.gait.duty * self.gait.period
        wait = ramp / 2 if self._feels else ramp
        return np.array(
            [
                min(max((leg.stood + ahead - wait) / ramp, 0.0), 1.0)
                if leg.swung is None and self._schedule.until_lift(leg) > ahead
                else 0.0
                for leg in self._schedule.legs
            ]
        )

    def swing_paths(self, points: int) -> list[Array]:
        """For each foot in the air, `points` along its whole curve, in the body frame of now."""
        shares, seconds = np.linspace(0, 1, points).tolist(), self._schedule.swing
        return [
            self._trunk.in_body([foot.motion(s, seconds, self._sink) for s in shares], 0.0)[0]
            for leg, foot in zip(self._schedule.legs, self._feet, strict=True)
            if leg.swung is not None
        ]

    def _blend(self, pair: tuple[float, float]) -> float:
        return pair[0] + (pair[1] - pair[0]) * self._care

    def _keep_time(self, dt: float, wanted: Twist, seen: Estimate | None) -> None:
        gait, schedule = self.gait, self._schedule
        care = 0.0
        self._feels |= seen is not None and seen.forces is not None  # they may come late
        # High steps on a narrow stance would rock it, so the last ones on a level floor are low.
        if self._feels and seen and seen.forces is not None and not self._closing:
            speed = abs(self._pacing.command) / gait.pace
            care = min(max((_RUNNING - speed) / (_RUNNING - _CAREFUL), 0.0), 1.0)
        self._care += min(max(care - self._care, -3 * dt), 3 * dt)
        if gait.closed_loop:
            command = self._pacing.command * cmath.rect(1.0, self._trunk.heading)
            self._manner = manner_on(self._ground, gait, command)
        schedule.period = gait.period * self._blend(_LONGER_SWING) * self._manner.period
        schedule.swing = (1 - gait.duty) * schedule.period
        sink = _SINK[0] + (_SINK[1] - _SINK[0]) * self._care * self._manner.sink
        self._sink = sink * gait.pace * gait.softness**0.5 if self._feels else 0.0
        self._longest_swing = 1 + self._blend(_PATIENCE) * gait.pendulum / schedule.swing
        self.ending = wanted == STILL and self._calm > schedule.swing
        if not self.ending:
            schedule.resume()
        schedule.advance(dt, self._blend(_HOLD) * gait.pendulum)

    def _feel(self, dt: float, seen: Estimate, age: float) -> None:
        """Land the feet that have touched down, and learn the ground from those that stand."""
        gait, schedule, ground = self.gait, self._schedule, self._ground
        # In a sprint, a swing's own forces would pass for a touchdown.
        feels = self._feels and seen.forces is not None and abs(self._pacing.command) <= gait.pace
        weight = self._legs.robot.mass * GRAVITY
        pushes = seen.forces if seen.forces is not None and feels else np.zeros_like(seen.feet)
        rows = zip((seen.position + seen.feet).tolist(), (pushes / weight).tolist(), strict=True)
        trust = [] if feels else self.trust(-age).tolist()
        for i, ((x, y, z), (forward, left, up)) in enumerate(rows):
            leg, foot, place = schedule.legs[i], self._feet[i], complex(x, y)
            sideways = math.hypot(forward, left)
            if leg.swung is None:
                loaded = up >= TOUCHING if feels else trust[i] > 0
                if loaded or feels:
                    foot.settle(dt, gait, place, z, loaded or schedule.until_lift(leg) < _NOTICE)
                if loaded:
                    ground.places[i], ground.heights[i] = place, z
                elif feels:
                    ground.miss(i, place, z)
            elif leg.swung > _EARLIEST_TOUCHDOWN and up > max(_TOUCHDOWN, sideways / 2):
                press = self._manner.press * gait.height * gait.softness
                foot.place, foot.height, foot.unloaded = place, z - press, 0.0
                ground.touch(i, place, z)
                schedule.land(leg, last=self.ending)
            elif feels and leg.swung > 1:
                ground.miss(i, place, z)
        ground.fit(dt / (_SLOPE_TIME * gait.pendulum))

    def _aim(self, dt: float, wanted: Twist, velocity: complex, goal: complex) -> None:
        """Choose where each foot lands next, given the trunk's velocity and its `goal`."""
        gait, schedule, trunk, manner = self.gait, self._schedule, self._trunk, self._manner
        center = gait.center_of_mass
        homes = gait.stance + (gait.wide_stance - gait.stance) * self._spread
        # At the height of the centre of mass, so that on a slope the feet are plumb under it.
        homes[:, 2] = center[2]
        forward = cmath.rect(1.0, trunk.heading)
        command, excess = self._pacing.command * forward, (velocity - goal) * manner.catch
        if command:
            # A robot that lags uphill is slipping, and feet set further back would slip more.
            lag = command * min((excess / command).real, 0.0)
            excess -= lag * self._blend(_SPARED_LAG)
        stride, turning = velocity, trunk.yaw_rate
        if not gait.closed_loop:
            # A slow stance outlasts a change of speed, so it is placed for the speed to come.
            ahead, left, yaw = gait.effort_for(
                complex(wanted.forward, wanted.sideways), wanted.yaw_rate
            )
            stride, turning = (stride + complex(ahead, left) * forward) / 2, (turning + yaw) / 2
        higher = (gait.high_lift - gait.lift) * self._care * manner.high_lift
        lift = gait.lift * manner.lift + higher
        for leg, foot, (x, y, _) in zip(
            schedule.legs, self._feet, (homes @ trunk.rotation.T).tolist(), strict=True
        ):
            left = (1 - schedule.swing_share(leg, 0.0)) * schedule.swing
            if leg.resting or left <= 0:
                continue
            half_turn = cmath.rect(1.0, trunk.yaw_rate * left / 2)
            offset = raibert(gait, complex(x, y), stride, turning, excess, command)
            landing = trunk.place + (velocity * left + offset * half_turn) * half_turn
            if leg.swung is None:
                foot.landing = landing
                foot.landing_height = self._ground.height(landing) - manner.deeper * gait.height
                foot.rise = manner.follow * self._ground.rise(landing - foot.place)
                foot.apex = max(foot.height, foot.landing_height - foot.rise) + lift
            elif gait.closed_loop:
                # Late in the swing a change of mind would be a kick.
                most = _CHANGE_OF_MIND * (1 - leg.swung) * gait.pace * dt
                foot.landing += at_most(landing - foot.landing, most)

    def _wind_down(self, dt: float, wanted: Twist, velocity: complex) -> None:
        """Count the time for which it could have stood, with its feet where they belong."""
        gait = self.gait
        self._drift += (velocity - self._drift) * min(1.0, 4 * dt / gait.period)
        slow = not gait.closed_loop or abs(self._drift) < _CALM * gait.pace
        calm = slow and wanted == STILL and self.twist == STILL
        self._closing = self.on_level and (calm or (self._closing and wanted == STILL))
        if gait.closed_loop:
            self._spread = min(self._spread + dt, self._care)
        else:
            self._spread = 0.0 if calm else min(self._spread + dt / max(1.0, gait.period), 1.0)
        settled = self._spread == 0.0 or not self.on_level
        self._calm = self._calm + dt if calm and (settled or self.ending) else 0.0

    def _motion(
        self, leg: LegPhase, foot: Foothold, ahead: float
    ) -> tuple[complex, float, complex, float]:
        s = self._schedule.swing_share(leg, ahead)
        motion = foot.motion(min(s, self._longest_swing), self._schedule.swing, self._sink)
        return (*motion[:3], 0.0) if s > self._longest_swing else motion

    def _lean(self, ahead: float) -> float:
        phase = self._schedule.phase + ahead / self._schedule.period
        return self.gait.lean * swing.lean(phase, self.gait.duty)
