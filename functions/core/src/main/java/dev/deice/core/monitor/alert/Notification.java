package dev.deice.core.monitor.alert;

import dev.deice.core.runtime.text.Units;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.function.UnaryOperator;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/** The single message that carries all of a run's alerts. {@code level} is their highest. */
public record Notification(Alert.Level level, String subject, String text) {
  // SNS takes a subject of under 100 ASCII characters, and a message of 256 KiB.
  private static final int LONGEST_SUBJECT = 99;
  private static final int MAX_ALERTS = 40;
  private static final int LONGEST_MESSAGE = 1000;

  @FunctionalInterface
  public interface Sink {
    void send(Notification notification);
  }

  /** Links for the reader. The runbook page has an anchor for each code, in lower case. */
  public record Links(String execution, String report, String runbook) {}

  /** {@code alerts} must not be empty. */
  public static Notification of(String stack, List<Alert> alerts, Links links) {
    return of(
        stack,
        alerts,
        code -> links.runbook() + "#" + code.toLowerCase(Locale.ROOT),
        "Execution: %s\nReport: %s\n".formatted(links.execution(), links.report()));
  }

  /** {@code runbook} says where the entry for a code is. */
  public static Notification of(
      String sender, List<Alert> alerts, UnaryOperator<String> runbook, String footer) {
    List<Alert> sorted =
        alerts.stream()
            .sorted(Comparator.comparing(Alert::level).reversed().thenComparing(Alert::table))
            .toList();
    var text = new StringBuilder();
    sorted.stream().limit(MAX_ALERTS).forEach(alert -> text.append(paragraph(alert, runbook)));
    if (sorted.size() > MAX_ALERTS) {
      text.append(
          "%s more, none of them worse, are in the report.\n\n"
              .formatted(Units.count(sorted.size() - MAX_ALERTS)));
    }
    text.append(footer);
    return new Notification(sorted.get(0).level(), subject(sender, sorted), text.toString());
  }

  private static String subject(String sender, List<Alert> sorted) {
    Alert worst = sorted.get(0);
    long others = sorted.stream().map(Alert::table).distinct().count() - 1;
    String subject =
        "[%s] %s %s on %s%s"
            .formatted(
                sender,
                worst.level(),
                worst.code(),
                worst.table(),
                others == 0 ? "" : " and " + Units.count(others, "more table"));
    return StringUtils.abbreviate(subject.replaceAll("[^ -~]", "?"), LONGEST_SUBJECT);
  }

  private static String paragraph(Alert alert, UnaryOperator<String> runbook) {
    return "%s %s on %s\n%s\n"
            .formatted(
                alert.level(),
                alert.code(),
                alert.table(),
                StringUtils.abbreviate(alert.message(), LONGEST_MESSAGE))
        + line("Remedy", alert.remedy())
        + line("Repair", alert.repair())
        + line("Command", alert.command())
        + line("Runbook", runbook.apply(alert.code()))
        + "\n";
  }

  private static String line(String label, @Nullable String text) {
    return text == null ? "" : label + ": " + text + "\n";
  }
}
