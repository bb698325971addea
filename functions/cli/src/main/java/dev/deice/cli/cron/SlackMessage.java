package dev.deice.cli.cron;

import dev.deice.cli.terminal.Printable;
import dev.deice.core.monitor.alert.Alert;
import dev.deice.core.monitor.alert.Notification;
import dev.deice.core.runtime.text.Json;
import java.util.List;

/**
 * The body of a post to an incoming webhook. It is one code block, which is plain text in Slack and
 * also in the services that imitate it, render Markdown and ignore Slack's switches.
 */
final class SlackMessage {
  private static final String FENCE = "```";
  private static final String ZERO_WIDTH_SPACE = "\u200B";

  private SlackMessage() {}

  static String json(String command, List<Alert> alerts) {
    Notification notification =
        Notification.of(
            "deice " + command,
            alerts.stream().map(SlackMessage::printable).toList(),
            code -> "deice explain " + code,
            "Report: the output of deice " + command + "\n");
    String text = escape(notification.subject() + "\n\n" + notification.text());
    return Json.text(
        Json.MAPPER
            .createObjectNode()
            .put("text", FENCE + "\n" + text + FENCE)
            .put("parse", "none")
            .put("unfurl_links", false)
            .put("unfurl_media", false));
  }

  /** No name can start a line of its own. Only the stack repairs, so that line goes. */
  private static Alert printable(Alert alert) {
    return new Alert(
        Printable.of(alert.table()),
        alert.code(),
        alert.level(),
        Printable.of(alert.message()),
        alert.remedy() == null ? null : Printable.of(alert.remedy()),
        null,
        alert.command());
  }

  private static String escape(String text) {
    return text.replace("&", "&amp;")
        .replace("<", "&lt;")
        .replace(">", "&gt;")
        .replaceAll(
            "`(?=`)|(?i)@(?=(channel|here|everyone|all|group)\\b)", "$0" + ZERO_WIDTH_SPACE);
  }
}
