package com.hypixel.hytale.component;

public class Store<E> {
    public native E getExternalData();
}
