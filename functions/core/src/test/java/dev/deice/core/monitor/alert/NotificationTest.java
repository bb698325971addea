package dev.deice.core.monitor.alert;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class NotificationTest {
  private static final Notification.Links LINKS =
      new Notification.Links("the-arn", "the-report", "docs/runbook.md");

  @Test
  void aWholeFleetsNoticesFitInOneMessageWorstFirst() {
    List<Alert> alerts = new ArrayList<>();
    for (int number = 0; number < 10_000; number++) {
      alerts.add(
          new Alert(
              "db." + "語".repeat(500) + number,
              "SMALL_FILES",
              Alert.Level.WARNING,
              "語".repeat(8000),
              "Compact.",
              null,
              null));
    }
    alerts.add(
        new Alert(
            "z.é\n" + "t".repeat(200),
            "METADATA_BLOAT",
            Alert.Level.ESCALATED,
            "Bloated.",
            "Run.",
            "Tried.",
            null));

    Notification notification = Notification.of("deice", alerts, LINKS);

    assertThat(notification.level()).isEqualTo(Alert.Level.ESCALATED);
    assertThat(notification.subject())
        .startsWith("[deice] ESCALATED METADATA_BLOAT on z.??t")
        .matches("[ -~]{1,99}");
    assertThat(notification.text())
        .startsWith("ESCALATED")
        .contains("docs/runbook.md#metadata_bloat", "9,961 more", "Execution: the-arn");
    assertThat(notification.text().getBytes(UTF_8)).hasSizeLessThan(256 * 1024);
  }
}
