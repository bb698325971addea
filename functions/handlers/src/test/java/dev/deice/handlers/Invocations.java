package dev.deice.handlers;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.mockito.ArgumentMatchers.any;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.when;

import com.amazonaws.services.lambda.runtime.Context;
import com.fasterxml.jackson.databind.JsonNode;
import dev.deice.core.catalog.TableCatalog;
import dev.deice.core.catalog.TableName;
import dev.deice.core.policy.PolicySettings;
import dev.deice.core.run.Services;
import dev.deice.core.run.request.TableRequest;
import dev.deice.core.run.request.TableRequestBuilder;
import dev.deice.core.run.state.RunState;
import dev.deice.core.runtime.ProgressListener;
import dev.deice.core.runtime.Sleeper;
import dev.deice.core.runtime.text.Json;
import dev.deice.core.storage.LocalStorage;
import dev.deice.core.storage.StateFolder;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;

/** Calls a handler as Lambda does. */
final class Invocations {
  static final Clock CLOCK = Clock.fixed(Instant.parse("2026-03-01T03:00:00Z"), ZoneOffset.UTC);
  static final StackSettings DEFAULTS = new StackSettings(Map.of());

  private Invocations() {}

  static JsonNode invoke(JsonHandler handler, Object event) {
    Context context = mock(Context.class);
    when(context.getAwsRequestId()).thenReturn("request");
    when(context.getFunctionName()).thenReturn("function");
    when(context.getRemainingTimeInMillis()).thenReturn(900_000);
    byte[] input = event instanceof String text ? text.getBytes(UTF_8) : Json.bytes(event);
    var output = new ByteArrayOutputStream();
    try {
      handler.handleRequest(new ByteArrayInputStream(input), output, context);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return Json.read(output.toByteArray(), JsonNode.class);
  }

  static Map<String, Object> step(String action, RunState runState) {
    return Map.of("action", action, "state", TableState.of(runState));
  }

  static TableRequest request(String table) {
    return request("run", table);
  }

  static TableRequest request(String run, String table) {
    return TableRequestBuilder.builder()
        .runId(run)
        .table(TableName.parse(table))
        .overrides(PolicySettings.NONE)
        .configured(PolicySettings.NONE)
        .audit(true)
        .startedAtMillis(CLOCK.millis())
        .slips(List.of())
        .namedAlone(true)
        .build();
  }

  /** A catalog with no tables, and state in a local folder. */
  static Services services(Path state) {
    TableCatalog catalog = mock(TableCatalog.class);
    when(catalog.normalize(any())).thenAnswer(call -> call.getArgument(0));
    var storage = new LocalStorage();
    return new Services(
        catalog,
        storage,
        new StateFolder(storage, state.toString()),
        null,
        Services.Host.STACK,
        CLOCK,
        Sleeper.REAL,
        Services.TASKS,
        ProgressListener.SILENT);
  }
}
