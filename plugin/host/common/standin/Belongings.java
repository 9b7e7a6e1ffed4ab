package standin;

import com.hypixel.hytale.server.core.inventory.ItemStack;
import com.hypixel.hytale.server.core.inventory.container.ItemContainer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** What a player does with their hotbar and storage. Every call belongs on their world's thread. */
final class Belongings {
    private static final List<String> PATHS = List.of("HotbarInventory.Inventory", "StorageInventory.Inventory",
        "Player.Inventory.HotBar", "Player.Inventory.Storage");

    private record Slot(ItemContainer container, short index) {
        ItemStack get() {
            return container.getItemStack(index);
        }

        void set(ItemStack stack) {
            container.setItemStackForSlot(index, stack, true);
        }
    }

    private final List<Slot> slots = new ArrayList<>();

    Belongings(Connection player) {
        for (String path : PATHS) {
            ItemContainer container = ItemContainer.at(player, path);
            for (short index = 0; container != null && index < container.getCapacity(); index++) {
                slots.add(new Slot(container, index));
            }
        }
    }

    /** Gives a new player an empty hotbar and storage. */
    static void provide(Map<String, String> components) {
        if (PATHS.stream().allMatch(path -> Json.get(components, path) == null)) {
            int first = Server.splitsInventories ? 0 : 2;
            Json.set(components, PATHS.get(first), "{\"Id\": \"Simple\", \"Capacity\": 9, \"Items\": {}}");
            Json.set(components, PATHS.get(first + 1), "{\"Id\": \"Simple\", \"Capacity\": 36, \"Items\": {}}");
        }
    }

    int count(String id) {
        return slots.stream().map(Slot::get).filter(stack -> stack != null && stack.id().equals(id))
            .mapToInt(ItemStack::quantity).sum();
    }

    /** As one stack, in the first empty slot. */
    int add(String id, int quantity) {
        Slot empty = slots.stream().filter(slot -> slot.get() == null).findFirst()
            .orElseThrow(() -> new IllegalStateException("no room"));
        empty.set(ItemStack.of(id, quantity));
        return count(id);
    }

    /** Gives how many were removed. */
    int remove(String id, int most) {
        int removed = 0;
        for (Slot slot : slots) {
            ItemStack stack = slot.get();
            if (stack != null && stack.id().equals(id) && removed < most) {
                int taken = Math.min(stack.quantity(), most - removed);
                slot.set(stack.withQuantity(stack.quantity() - taken));
                removed += taken;
            }
        }
        return removed;
    }

    int fill(String id, int quantity) {
        slots.stream().filter(slot -> slot.get() == null).forEach(slot -> slot.set(ItemStack.of(id, quantity)));
        return count(id);
    }
}
