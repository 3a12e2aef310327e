import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.msgpack.value.Value;

/** One of the protocol's maps: a message, an event, the rules or the limits. */
final class Message {
    private final Map<String, Value> values = new HashMap<>();

    Message(Value map) {
        for (var entry : map.asMapValue().entrySet()) {
            values.put(entry.getKey().asStringValue().asString(), entry.getValue());
        }
    }

    /** False if the key is absent or nil. */
    boolean has(String key) {
        return values.containsKey(key) && !values.get(key).isNilValue();
    }

    boolean flag(String key) {
        return has(key) && values.get(key).asBooleanValue().getBoolean();
    }

    int integer(String key) {
        return values.get(key).asIntegerValue().asInt();
    }

    String string(String key) {
        return values.get(key).asStringValue().asString();
    }

    Message map(String key) {
        return new Message(values.get(key));
    }

    List<Integer> integers(String key) {
        return list(key, item -> item.asIntegerValue().asInt());
    }

    List<String> strings(String key) {
        return list(key, item -> item.asStringValue().asString());
    }

    List<Message> maps(String key) {
        return list(key, Message::new);
    }

    private <T> List<T> list(String key, Function<Value, T> convert) {
        var items = new ArrayList<T>();
        for (Value item : values.get(key).asArrayValue()) {
            items.add(convert.apply(item));
        }
        return items;
    }

    @Override
    public String toString() {
        return values.toString();
    }
}
