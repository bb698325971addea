package dev.deice.core.watch;

import static java.util.Objects.requireNonNull;

import dev.deice.core.health.Cures;
import dev.deice.core.job.Order;
import dev.deice.core.policy.Engine;
import dev.deice.core.policy.Policy;
import dev.deice.core.policy.PolicyKey;
import dev.deice.core.policy.Settings;
import dev.deice.core.policy.Step;
import dev.deice.core.problem.Finding;
import dev.deice.core.report.TableReport;
import dev.deice.core.watch.Watch.Repair;
import java.time.Instant;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Decides what to do about the critical findings of one probe. It reads and writes nothing. */
final class Triage {
  private static final String REPAIR_SUFFIX = "-repair";

  /** What is done about one critical finding. */
  enum Response {
    START,
    UNDER_WAY,
    COOLING_DOWN,
    ESCALATE,
    NO_CURE,
    NOT_ALLOWED,
    OFF
  }

  private final Order probe;
  private final Policy policy;
  private final long nowMillis;
  private final Map<Finding.Code, Response> responses = new EnumMap<>(Finding.Code.class);
  private final @Nullable Repair last;

  Triage(
      Order probe, TableReport report, @Nullable Repair stored, boolean mayRepair, long nowMillis) {
    this.probe = probe;
    this.policy = probe.policy(Map.of());
    this.nowMillis = nowMillis;
    Set<Finding.Code> critical =
        report.findings().stream()
            .filter(Triage::callsForRepair)
            .map(Finding::code)
            .collect(Collectors.toSet());
    // Only a probe that read the table, and began after the repair, can tell what that cured.
    this.last =
        stored == null || report.error() != null || probe.startedAtMillis() < stored.untilMillis()
            ? stored
            : new Repair(
                stored.runId(),
                stored.startedMillis(),
                stored.untilMillis(),
                stored.codes().stream().filter(critical::contains).collect(Collectors.toSet()));
    boolean on = mayRepair && !probe.dryRun() && policy.isOn(PolicyKey.REPAIR);
    critical.forEach(code -> responses.put(code, respond(code, on)));
  }

  /** Sort decay is never critical, so there its warning counts. */
  private static boolean callsForRepair(Finding finding) {
    return (finding.code() == Finding.Code.SORT_DECAY
            && finding.severity() == Finding.Severity.WARNING)
        || finding.severity() == Finding.Severity.CRITICAL;
  }

  static boolean isRepair(Order order) {
    return order.runId().endsWith(REPAIR_SUFFIX);
  }

  private static String repairId(String probeId) {
    return probeId + REPAIR_SUFFIX;
  }

  private Response respond(Finding.Code code, boolean on) {
    if (cure(code).isEmpty()) {
      return Response.NO_CURE;
    }
    if (last != null && last.codes().contains(code)) {
      if (last.runId().equals(repairId(probe.runId()))) {
        // This very step is being retried, and its first answer was lost.
        return Response.START;
      }
      return probe.startedAtMillis() < last.untilMillis() ? Response.UNDER_WAY : Response.ESCALATE;
    }
    if (!on) {
      return Response.OFF;
    }
    if (!cure(code).stream().allMatch(policy::includes)) {
      return Response.NOT_ALLOWED;
    }
    return last != null
            && (nowMillis < cooledMillis(last) || probe.startedAtMillis() < last.untilMillis())
        ? Response.COOLING_DOWN
        : Response.START;
  }

  private long cooledMillis(Repair repair) {
    return repair.startedMillis() + policy.duration(PolicyKey.REPAIR_COOLDOWN).toMillis();
  }

  private Set<Step> cure(Finding.Code code) {
    Set<Step> steps = new TreeSet<>(Cures.of(code));
    List<Step> vacuum = List.of(Step.EXPIRE, Step.SWEEP);
    // Athena has one statement for both.
    if (policy.engine() == Engine.ATHENA && !Collections.disjoint(steps, vacuum)) {
      steps.addAll(vacuum);
    }
    return steps;
  }

  private Stream<Finding.Code> starting() {
    return responses.keySet().stream().filter(code -> responses.get(code) == Response.START);
  }

  /** The probe's own order, cut down to the steps that cure. */
  Optional<Order> order() {
    String steps = words(starting().flatMap(code -> cure(code).stream()));
    return steps.isEmpty()
        ? Optional.empty()
        : Optional.of(
            new Order(
                repairId(probe.runId()),
                probe.table(),
                Settings.of(Map.of(PolicyKey.STEPS.key(), steps)).over(probe.overrides()),
                probe.configured(),
                false,
                false,
                true,
                nowMillis,
                probe.slips()));
  }

  /** The repair to remember from now on. */
  @Nullable Repair repair() {
    Optional<Order> order = order();
    if (order.isEmpty()) {
      return last;
    }
    Set<Finding.Code> codes =
        Stream.concat(starting(), last == null ? Stream.empty() : last.codes().stream())
            .collect(Collectors.toSet());
    return new Repair(order.get().runId(), nowMillis, order.get().deadlineMillis(), codes);
  }

  boolean is(Finding.Code code, Response response) {
    return responses.get(code) == response;
  }

  /** For a critical finding, what is being done about it. */
  @Nullable String explain(Finding.Code code) {
    Response response = responses.get(code);
    if (response == null) {
      return null;
    }
    String steps = words(cure(code).stream());
    return switch (response) {
      case START -> "Run %s is starting: %s.".formatted(repairId(probe.runId()), steps);
      case UNDER_WAY -> "Run %s is at work on it.".formatted(requireNonNull(last).runId());
      case COOLING_DOWN ->
          "None yet: the last one is too recent. The first probe after it has ended, and after %s, starts the next."
              .formatted(Instant.ofEpochMilli(cooledMillis(requireNonNull(last))));
      case ESCALATE ->
          "Run %s did not cure this, and deice will not repeat it. Read that run's report."
              .formatted(requireNonNull(last).runId());
      case NO_CURE -> "None: no step of deice's cures this.";
      case NOT_ALLOWED ->
          "None: it takes %s, and the policy's steps are %s."
              .formatted(steps, policy.get(PolicyKey.STEPS).value());
      case OFF ->
          "None: repair is off for this table or this execution. It would take %s."
              .formatted(steps);
    };
  }

  private static String words(Stream<Step> steps) {
    return steps.distinct().sorted().map(Step::word).collect(Collectors.joining(","));
  }
}
