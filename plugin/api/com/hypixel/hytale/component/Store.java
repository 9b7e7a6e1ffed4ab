package com.hypixel.hytale.component;

public class Store<E> {
    public native E getExternalData();
    public native <T extends Component<E>> T getComponent(Ref<E> entity, ComponentType<E, T> type);
    public native <T extends Component<E>> void addComponent(Ref<E> entity, ComponentType<E, T> type, T component);
}
