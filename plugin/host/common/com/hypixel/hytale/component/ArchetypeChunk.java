package com.hypixel.hytale.component;

public record ArchetypeChunk<E>(Ref<E> only) {
    public <T extends Component<E>> T getComponent(int index, ComponentType<E, T> type) {
        return only.getStore().getComponent(only, type);
    }
}
